from city import build_city
from routes import count_trips

from napi_py import jit

jit.compile(count_trips)  # the next call compiles it, and waits for that
count_trips(build_city(10), 0, 10)
print(jit.explain(count_trips))
