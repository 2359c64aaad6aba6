import argparse
import time

from city import build_city
from routes import count_trips

from napi_py import TaskPool


def main() -> None:
    parser = argparse.ArgumentParser(description="Finds a city's busiest road, week by week.")
    parser.add_argument("--side", type=int, default=30, help="junctions along one side of the city")
    parser.add_argument("--workers", type=int, help="the default is one for each core")
    options = parser.parse_args()

    side = options.side
    city = build_city(side)
    roads = [road for junction in city for road in junction.roads]
    with TaskPool(options.workers) as pool:
        for week in range(1, 5):
            for road in roads:
                road.trips = 0
            began = time.perf_counter()
            tasks = [pool.submit(count_trips, city, row * side, side) for row in range(side)]
            for task in tasks:
                task.result()
            seconds = time.perf_counter() - began

            busiest = max(roads, key=lambda road: road.trips)
            name = f"{busiest.start} to {busiest.end}"
            print(f"Week {week}: road {name} has {busiest.trips} trips ({seconds:.2f} s)")
            busiest.kind = "roadworks"


if __name__ == "__main__":
    main()
