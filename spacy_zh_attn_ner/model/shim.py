"""thinc's PyTorchShim, mended: threads, workers, rates, averages and mixed precision."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from multiprocessing import parent_process
from threading import Lock
from typing import Any

import torch
from thinc.api import ArgsKwargs, Optimizer, PyTorchShim
from thinc.util import get_torch_default_device, torch2xp, xp2torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

# cuDNN's attention is left out, because it plans anew for each shape and our shapes all differ.
_CUDA_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
_CUDNN_LOCK = Lock()


class LazyShim(PyTorchShim):
    """Holds a module that `initialize` or loading builds, since its sizes come from data."""

    #: How many cells of padding cost a CPU as much as one more pass of the module.
    cpu_padding: int

    def __init__(self) -> None:
        super().__init__(None)
        self._home_process = os.getpid()

    @property
    def is_built(self) -> bool:
        return self._model is not None

    @property
    def device(self) -> torch.device:
        """The module's device. thinc's own property lists every parameter on each call."""
        raise NotImplementedError

    def adopt(self, module: nn.Module) -> None:
        # It rests in eval mode, so no thread can switch dropout on under another.
        self._model = module.to(get_torch_default_device()).eval()
        self._clear_cache()

    def to_device(self, device_type: str, device_id: int) -> None:
        super().to_device(device_type, device_id)
        self._clear_cache()

    @property
    def max_padding(self) -> int | None:
        return self.cpu_padding if self.device.type == "cpu" else None

    def upload(self, arrays: Iterable[Any]) -> list[Tensor]:
        device = self.device
        return [torch.from_numpy(array).to(device) for array in arrays]

    def rate_of(self, name: str) -> float:
        """A parameter's learning rate, as a multiple of the optimizer's."""
        raise NotImplementedError

    def wants_bfloat16(self) -> bool:
        raise NotImplementedError

    def trade_precision_for_speed(self) -> None:
        """Lets prediction use fewer bits from now on, if that is faster."""

    def share_cores(self) -> None:
        """Keeps a worker of `n_process` to one thread. torch's others do not survive a fork."""
        if os.getpid() != self._home_process and parent_process() is not None:
            torch.set_num_threads(1)

    def predict(self, inputs: ArgsKwargs) -> Any:
        """Runs the module in full precision, so that no answer depends on its batch."""
        self.share_cores()
        tf32 = without_tf32() if self.device.type == "cuda" else nullcontext()
        with torch.no_grad(), tf32, self._attention_backends():
            return self._model(*inputs.args)

    def begin_update(self, inputs: ArgsKwargs) -> tuple[Any, Callable[[ArgsKwargs], None]]:
        mixed = self._is_mixed()
        precision = torch.autocast(self.device.type, torch.bfloat16) if mixed else nullcontext()
        with self._training(), precision:
            outputs = self._model(*inputs.args)

        def backprop(gradients: ArgsKwargs) -> None:
            with self._training():  # What is recomputed needs its dropout again.
                torch.autograd.backward(*gradients.args, **gradients.kwargs)

        return outputs, backprop

    def finish_update(self, optimizer: Optimizer) -> None:
        for name, weight in self._model.named_parameters():
            if weight.grad is not None:
                arrays: Any = torch2xp(weight.data), torch2xp(weight.grad)
                updated, _ = optimizer(
                    self._key(name, weight), *arrays, lr_scale=self.rate_of(name)
                )
                _overwrite(weight, xp2torch(updated))
                weight.grad = None
        self._clear_cache()

    @contextmanager
    def use_params(self, params: Mapping[Any, Any]) -> Iterator[None]:
        """Swap in the optimizer's averages, which thinc's shim looks for under the wrong keys."""
        originals = []
        for name, weight in self._model.named_parameters() if self.is_built else ():
            if (average := params.get(self._key(name, weight))) is not None:
                originals.append((weight, weight.data.clone()))
                _overwrite(weight, xp2torch(average))
        self._clear_cache()
        try:
            yield
        finally:
            for weight, original in originals:
                _overwrite(weight, original)
            self._clear_cache()

    def _clear_cache(self) -> None:
        """Drop whatever was derived from the weights."""

    @contextmanager
    def _training(self) -> Iterator[None]:
        self._model.train()
        try:
            with self._attention_backends():
                yield
        finally:
            self._model.eval()

    def _attention_backends(self) -> AbstractContextManager:
        if self.device.type == "cuda":
            return sdpa_kernel(_CUDA_ATTENTION)
        # In bfloat16, the backward pass of the CPU's fused attention is slow on short texts.
        is_slow = self._model.training and self._is_mixed()
        return sdpa_kernel(SDPBackend.MATH) if is_slow else nullcontext()

    def _is_mixed(self) -> bool:
        return self.wants_bfloat16() and has_bfloat16(self.device)

    def _key(self, name: str, weight: Tensor) -> tuple[int, str]:
        # The shape is part of the key, so a grown tensor gets fresh optimizer state.
        return self.id, f"{name}{tuple(weight.shape)}"


@contextmanager
def without_tf32() -> Iterator[None]:
    """Turns off cuDNN's TF32 for one call. With it, an answer depends on its batch's shape."""
    cudnn: Any = torch.backends.cudnn
    backends = cudnn.rnn, cudnn.conv
    with _CUDNN_LOCK:
        precisions = [backend.fp32_precision for backend in backends]
        for backend in backends:
            backend.fp32_precision = "ieee"
        try:
            yield
        finally:
            for backend, precision in zip(backends, precisions, strict=True):
                backend.fp32_precision = precision


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in it. Emulated, it is slower than full precision."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def with_prefix(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The tensors whose names start with `prefix`, by the rest of their names."""
    return {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}


def _overwrite(weight: Tensor, values: Tensor) -> None:
    # In place: cuDNN wants an LSTM's weights to stay in the one block that it laid out.
    if values.data_ptr() != weight.data_ptr():
        weight.data.copy_(values)
