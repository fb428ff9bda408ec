"""What sharing tensors needs of their sender: descriptors, a CUDA driver that is not started, and a long life."""

import os
import shlex
import subprocess

import pytest
import torch
from jobs import passes

without_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="the stand-ins would meet the real driver")

DRIVER = """
static int started;
extern "C" int cuInit(unsigned) { started = 1; return 0; }
extern "C" int cuDeviceGetCount(int* count) { return started ? (*count = 1, 0) : 3; }  // CUDA_ERROR_NOT_INITIALIZED
"""


def test_too_many_descriptors_is_said_where_the_real_dump_or_start_fails(tmp_path):
    passes(
        tmp_path,
        """
        import gc, multiprocessing, resource
        def train(features): pass

        if __name__ == "__main__":
            import torch
            def tensors(count):
                return {user: torch.ones(2) for user in range(count)}
            def found(obj, method="spawn", spawning=True):
                receiver = shipscan.Receiver(start_method=method)
                return brief(scan(obj, "forking", receiver=receiver, spawning=spawning))
            def can_share(features):
                try:
                    return all([each.share_memory_().is_shared() for each in features.values()])
                except RuntimeError:
                    return False

            resource.setrlimit(resource.RLIMIT_NOFILE, (400, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
            for count in (350, 400):
                data = {"labels": torch.ones(5), "features": tensors(count)}
                before = len(os.listdir("/proc/self/fd"))
                told = found(data)
                assert len(os.listdir("/proc/self/fd")) == before
                assert told == ([] if can_share(data["features"]) else ["too-many-descriptors object['features']"])
                assert bool(told) == (count == 400)
                del data
                gc.collect()

            assert found(list(torch.ones(1000, 2))) == []  # Views of one storage.
            assert found([torch.ones(0) for _ in range(1000)]) == []
            assert found(tensors(1000), "fork") == []
            assert brief(scan(tensors(1000), "pickle")) == []
            assert found(tensors(150), spawning=False) == []
            assert found(tensors(250), spawning=False) == ["too-many-descriptors object"]
            layers = torch.nn.Sequential(*(torch.nn.Linear(1, 1) for _ in range(200)))
            assert found({"model": layers}) == ["too-many-descriptors object['model']"]

            torch.multiprocessing.set_sharing_strategy("file_system")
            assert found(tensors(1000)) == []
            torch.multiprocessing.set_sharing_strategy("file_descriptor")

            assert found(tensors(249), "forkserver") == []
            shipscan.install(mode="error"); listen()
            try:
                multiprocessing.get_context("forkserver").Process(target=train, args=(tensors(260),)).start()
            except ValueError as error:
                assert "too many fds" in str(error)
                assert "forkserver" in said[0][0].report.findings[0].message
            assert heard() == ["too-many-descriptors train.features"]
        """,
    )


@without_gpu
def test_a_started_driver_and_cuda_handles_with_stand_ins(tmp_path):
    (tmp_path / "driver.cpp").write_text(DRIVER)
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    build = [*compiler, "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "driver.cpp", "-o", "driver.so"]
    subprocess.run(build, cwd=tmp_path, env={**os.environ, "LD_PRELOAD": ""}, check=True)
    passes(
        tmp_path,
        """
        import ctypes, multiprocessing, torch
        from multiprocessing.reduction import ForkingPickler
        from torch.multiprocessing import reductions
        shipscan.install(mode="error"); listen()
        FORK = multiprocessing.get_context("fork")

        def on_gpu(batch=None):
            return batch and batch.cuda()
        def on_cpu():
            pass
        def fork(target):
            shipscan.uninstall(); shipscan.install(mode="error")
            (process := FORK.Process(target=target)).start()
            process.join()
            return heard()

        assert fork(on_gpu) == []
        driver = ctypes.CDLL("./driver.so")
        assert fork(on_gpu) == []
        assert driver.cuDeviceGetCount(ctypes.byref(ctypes.c_int())), "looking has started it"
        with FORK.Pool(1) as earlier:
            driver.cuInit(0)  # As torch.cuda.is_available() does.
            earlier.apply(on_gpu)
        assert fork(on_cpu) == []
        assert fork(on_gpu) == ["fork-after-driver on_gpu"]
        needy = shipscan.Receiver(start_method="fork", gpus=1)
        assert brief(scan([], receiver=needy)) == ["fork-after-driver object"]
        torch.cuda._initialized = True
        assert brief(scan([], receiver=needy)) == ["fork-after-cuda object"]
        torch.cuda._initialized = False

        # A tensor of integers stands for one on a GPU, and is sent under the name that PyTorch gives to a handle.
        assert "rebuild_cuda_tensor" in reductions.reduce_tensor.__code__.co_names
        def rebuild_cuda_tensor():
            return "handle"
        ForkingPickler.register(
            torch.Tensor, lambda tensor: (str, ()) if tensor.is_floating_point() else (rebuild_cuda_tensor, ())
        )
        tagged = set()
        torch.serialization.register_package(1, lambda data: "cuda:0" * (data.data_ptr() in tagged), lambda *_: None)
        def predict(on_device=True):
            torch.cuda._initialized = True
            scores = torch.ones(3, dtype=torch.int64 if on_device else torch.float32)
            tagged.update([scores.data_ptr()] * on_device)
            return {"loss": torch.ones(1), "scores": scores}

        def linger(done):
            done.wait()
        def ends(queue, done):
            queue.put(predict())
        def waits(queue, done):
            queue.put(predict())
            linger(done)
        def copies(queue, done):
            queue.put(predict(False))
        def heard_in(produce):
            queue, done, (answer, answering) = FORK.SimpleQueue(), FORK.Event(), FORK.Pipe()
            done.set()
            warnings.showwarning = lambda warning, *_: answering.send(brief(warning.report))
            (process := FORK.Process(target=produce, args=(queue, done))).start()
            assert "scores" in queue.get()
            process.join()
            return answer.recv() if answer.poll() else []

        with FORK.Pool(1) as pool:
            pool.apply(predict, (False,))
            assert pool.apply(heard) == []
            pool.apply(predict)
            assert pool.apply(heard) == ["cuda-ipc-handle predict()['scores']"]
        assert heard_in(ends) == ["cuda-ipc-handle item['scores']"]
        assert heard_in(waits) == heard_in(copies) == []
        listen()
        FORK.SimpleQueue().put(predict())  # The main process outlives its children.
        assert heard() == []
        """,
    )
