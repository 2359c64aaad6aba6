"""What other libraries ask of our classes. Importing napi_py imports none of them."""
