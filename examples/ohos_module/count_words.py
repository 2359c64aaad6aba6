import napi_py

words = napi_py.load("build/libentry.so")
tally = words.Tally()
tally.add("to be or not to be")
print(tally.addLater("be quick").result(), "more words")
print(tally.count("be"), "times 'be'")
