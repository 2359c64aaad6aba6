- id: napi-py-lint
  name: napi-py lint
  description: Check that a library's version script and its headers agree.
  entry: napi-py lint
  language: python
  # One check covers the whole library, whichever of its files changed.
  pass_filenames: false
  files: '(\.(h|hh|hpp|hxx|map|sym|syms|ver|vers|version|exports|def|lds?)|(^|/)pyproject\.toml)$'
