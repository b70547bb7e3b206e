"""web_sink with the demo scene at 20 MS/s: frames and bits for each client, and samples dropped.

The block sheds what it cannot take within an eighth of a second, as a radio would. The clients are
in a second process on the same cores. Beside it are the frames that `frame_sink` is sent.
"""

import argparse
import asyncio
import multiprocessing
import tempfile
import time
import zlib
from concurrent.futures import ProcessPoolExecutor

import aiohttp
from gnuradio import afterglow, blocks, gr

from gr_afterglow.sources.scene import open_scene

RATE, WARM_UP = 20e6, 3


async def client(session, url, number, zooms, is_stalled, seconds):
    zoom = {"freq_low": -RATE / 2 + 1e5 * number, "freq_high": RATE / 2} if zooms else {}
    pictures = size = 0
    async with session.ws_connect(f"{url}api/v1/live") as socket:
        await socket.send_json(
            {"type": "view", "columns": 1152, "seconds": 10, "lines": 337, **zoom}
        )
        first = time.monotonic() + WARM_UP
        await asyncio.sleep((WARM_UP + seconds) * is_stalled)
        while time.monotonic() < first + seconds:
            frame = await socket.receive_bytes()
            await socket.send_str('{"type": "ack"}')
            if time.monotonic() >= first:
                pictures += b'"picture"' in zlib.decompressobj().decompress(frame, 20)
                size += len(frame)
    return pictures / seconds, 8 * size / seconds / 1e6


def watch(url, count, zooms, seconds):
    async def all_of_them():
        async with aiohttp.ClientSession() as session:
            clients = (client(session, url, n, zooms, n == 19, seconds) for n in range(count))
            return (await asyncio.gather(*clients))[:19]

    return asyncio.run(all_of_them())


def measure(pool, scene, name, count, seconds, zooms=False, log=None):
    graph, sink = gr.top_block(), afterglow.web_sink(RATE, port=0, drop=True)
    throttle = blocks.throttle(8, RATE)
    graph.connect(blocks.file_source(8, scene, True), throttle, sink)
    if log:
        graph.connect(throttle, afterglow.spectrum_log(RATE, log, save_captures=False))
    graph.start()
    began, cpu = time.monotonic(), time.process_time()
    frames, bits = zip(*pool.submit(watch, sink.url, count, zooms, seconds).result(), strict=True)
    elapsed, cpu = time.monotonic() - began, time.process_time() - cpu
    rate = throttle.nitems_written(0) / elapsed
    graph.stop()
    graph.wait()
    sink.close()
    afterglow.raise_if_failed(graph)
    print(
        f"{name}: at least {min(frames):.1f} frames a second, at most {max(bits):.2f} Mbit/s; "
        f"{rate / 1e6:.2f} MS/s, {sink.dropped} dropped, {cpu / elapsed:.2f} cores"
    )


def main(seconds):
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
        tempfile.TemporaryDirectory() as folder,
    ):
        pool.submit(watch, "", 0, False, 0).result()
        open_scene().read_complex().tofile(scene := f"{folder}/scene")
        measure(pool, scene, "1 client", 1, seconds)
        measure(pool, scene, "20 clients, one stalled", 20, seconds)
        measure(pool, scene, "the same, each with its own zoom", 20, seconds, zooms=True)
        measure(pool, scene, "20 clients and a log", 20, seconds, log=f"{folder}/log")
    frames = afterglow.analyzer(RATE, outputs=("max", "min", "mean", "live", "hold", "persistence"))
    size = sum(frames.output_signature().sizeof_stream_items())
    each_second = frames.settings.spectrum_rate / frames.settings.frame_spectra
    print(f"frames for frame_sink: {8 * size * each_second / 1e6:.0f} Mbit/s; {frames.device.name}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30)
    main(parser.parse_args().seconds)
