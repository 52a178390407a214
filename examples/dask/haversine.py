"""Spreads one compiled program over a Dask cluster: how many random points lie near Paris?

The program travels as its text, and each worker builds the kernel once. Give `device="gpu"` to
`compile` to use the workers' GPUs.
"""

import dask.array as da
import ewise
from distributed import Client, LocalCluster

distance_km = ewise.compile("""
    kernel distance(latitude: f64[n], longitude: f64[n]) {
        across = sin((longitude - 0.041) / 2)**2 * cos(latitude) * cos(0.853)
        return 2 * 6371 * asin(sqrt(sin((latitude - 0.853) / 2)**2 + across))
    }
""")


def main() -> None:
    random = da.random.default_rng(0)
    latitude = da.arcsin(random.uniform(-1, 1, 1_000_000, chunks=125_000))
    longitude = random.uniform(-3.141593, 3.141593, 1_000_000, chunks=125_000)
    distances = da.map_blocks(distance_km, latitude, longitude, dtype=float)

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster):
        print(f"{(distances < 5000).mean().compute():.1%} of the Earth is within 5,000 km of Paris")


if __name__ == "__main__":
    main()
