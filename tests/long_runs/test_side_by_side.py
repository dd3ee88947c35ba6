from concurrent.futures import ThreadPoolExecutor

from joblib import Parallel, cpu_count, delayed

from exactlogit import select
from exactlogit.runtime.cores import share_of_cores, usable_cores


def test_calls_from_threads_agree_with_calls_in_turn(medium):
    def fit(k):
        result = select(*medium, k=k, progress=False)
        return result.status, result.coef

    sizes = [2, 3, 4, 5]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fit, sizes * 2)) == [fit(k) for k in sizes] * 2


def test_solves_share_the_cores_while_they_overlap():
    with share_of_cores(None) as first:
        with share_of_cores(None) as second, share_of_cores(7) as explicit:
            assert first() == second() == max(usable_cores() // 3, 1)
            assert explicit() == 7
        assert first() == usable_cores()


def test_a_joblib_worker_keeps_to_its_share(small):
    calls = (delayed(select)(*small, k=k, progress=False) for k in (2, 3))
    for k, result in zip((2, 3), Parallel(2)(calls), strict=True):
        assert result.coef == select(*small, k=k, progress=False).coef
        assert result.run.threads <= max(cpu_count() // 2, 1)
