"""Smooths and shades a large image, a block at a time, on a Dask cluster of two processes."""

import dask.array as da
import numpy as np
from dask.distributed import Client, LocalCluster

import plait


def mean_of_neighbours(image):
    return 0.25 * (image[:-2, 1:-1] + image[2:, 1:-1] + image[1:-1, :-2] + image[1:-1, 2:])


@plait.jit
def smooth(block, steps):
    """Each step spoils one more row and column at the rim, so the blocks must overlap by `steps`."""
    image = block.copy()
    for _ in range(steps):
        image[1:-1, 1:-1] = mean_of_neighbours(image)
    return image


@plait.jit
def shade(block):
    return np.where(block > 0.5, np.sqrt(block), block * block)


def main():
    steps = 4
    pixels = np.random.default_rng(0).random((1200, 1200))
    image = da.from_array(pixels, chunks=400)
    smoothed = image.map_overlap(smooth, depth=steps, boundary="none", steps=steps, meta=image)
    shaded = smoothed.map_blocks(shade, meta=image)

    # For many machines, connect to their scheduler instead: Client("tcp://scheduler:8786").
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster):
        result = shaded.compute()

    # `__wrapped__` is the function as it was written.
    print("the same as NumPy:", np.array_equal(result, shade.__wrapped__(smooth.__wrapped__(pixels, steps))))


if __name__ == "__main__":
    main()
