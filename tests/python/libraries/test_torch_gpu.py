"""The checks of CUDA between processes, beside what the real driver then does."""

import pytest
import torch
from jobs import workers_pass

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU and PyTorch's CUDA build")


@pytest.mark.parametrize("by_nvml", [False, True])
def test_a_fork_after_asking_for_a_gpu_is_warned_of_where_the_child_fails(tmp_path, by_nvml):
    workers_pass(
        tmp_path,
        f"""
        import torch
        def train():
            try:
                torch.ones(1).cuda()
            except RuntimeError:
                os._exit(3)
        assert torch.cuda.is_available() and not torch.cuda.is_initialized()
        (process := FORK.Process(target=train)).start()
        process.join()
        assert process.exitcode == {0 if by_nvml else 3}
        with open(SAID, "a+") as file:
            file.seek(0)
            assert [line.split()[0] for line in file] == {[] if by_nvml else ["fork-after-driver"]}
        """,
        env={"PYTORCH_NVML_BASED_CUDA_CHECK": str(int(by_nvml))},
    )


def test_a_tensor_whose_sender_has_ended_is_warned_of_and_its_copy_on_the_cpu_is_not(tmp_path):
    workers_pass(
        tmp_path,
        """
        import torch.multiprocessing
        def produce(queue, to_host):
            scores = torch.ones(3, device="cuda")
            queue.put({"scores": scores.tolist() if to_host else scores})
        def received(to_host):
            queue = SPAWN.SimpleQueue()
            (process := SPAWN.Process(target=produce, args=(queue, to_host))).start()
            process.join()
            try:
                return sum(map(float, queue.get()["scores"]))
            except (RuntimeError, OSError):
                return None
        if __name__ == "__main__":
            assert received(to_host=True) == 3
            expect()
            assert received(to_host=False) is None
            assert [line.split()[:2] for line in open(SAID)] == [["cuda-ipc-handle", "item['scores']"]]
        """,
        quiet=False,
    )


def test_a_model_on_the_gpu_with_pinning_workers_on_the_cpu_is_silent(tmp_path):
    workers_pass(
        tmp_path,
        """
        import torch
        from torch.utils.data import DataLoader, TensorDataset
        model = torch.nn.Linear(4, 1).cuda()
        for (batch,) in DataLoader(TensorDataset(torch.ones(64, 4)), 8, num_workers=2, pin_memory=True):
            assert batch.is_pinned()
            model(batch.cuda(non_blocking=True)).sum().backward()
        expect()
        """,
    )
