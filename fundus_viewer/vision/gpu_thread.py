"""The one thread that runs networks on a GPU. Apple's crashes under several, and cuDNN plans anew for each."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from queue import SimpleQueue

_THREAD = ThreadPoolExecutor(1, "gpu")


def on_gpu_thread[Result](work: Callable[[], Result]) -> Result:
    return _THREAD.submit(work).result()


class Pooled[Item, Result]:
    """What other threads ask for while the GPU is busy goes into its next batch together."""

    def __init__(self, work: Callable[[Sequence[Item]], list[Result]]) -> None:
        self._work = work
        self._waiting: SimpleQueue[tuple[Sequence[Item], Future[list[Result]]]] = SimpleQueue()

    def __call__(self, items: Sequence[Item]) -> list[Result]:
        answer: Future[list[Result]] = Future()
        self._waiting.put((items, answer))
        _THREAD.submit(self._serve_all)
        return answer.result()

    def _serve_all(self) -> None:
        requests = [self._waiting.get() for _ in range(self._waiting.qsize())]
        try:
            results = iter(self._work([item for items, _ in requests for item in items]))
        except Exception as error:
            for _, answer in requests:
                answer.set_exception(error)
            return
        for items, answer in requests:
            answer.set_result(list(islice(results, len(items))))
