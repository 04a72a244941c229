"""Runs models as compute shaders on Vulkan, Direct3D or Metal, through onnxruntime's WebGPU plugin."""

from functools import cache
from typing import Any

import numpy as np
import onnxruntime

from runtime.backends.onnxruntime import SessionWorker, session_options, silence_logs
from runtime.errors import BackendUnavailableError, RunError
from runtime.graph import Graph, Node, TensorSpec
from runtime.worker import Worker

_INSTALL_HELP = "Install it with `pip install onnxruntime-ep-webgpu` (the `gpu` extra), or choose another backend."
_ADAPTER_HELP = (
    "Choose another backend, or install a GPU driver. For a software adapter, point VK_ICD_FILENAMES at "
    "SwiftShader's vk_swiftshader_icd.json and set ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER=1."
)
_PROBE = Graph((Node("y", "Relu", ("x",), ("y",), {}),), {"x": TensorSpec("x", (1,), np.dtype("f4"))}, {}, ("y",), 13)


class GpuWorker(SessionWorker):
    def __init__(self, graph: Graph, seed: int, threads: int | None, device: Any) -> None:
        options = session_options(threads)
        # In its default layout, plugin 0.4 computes a convolution of 6 or 9 channels wrongly.
        options.add_provider_for_devices([device], {"preferredLayout": "NCHW"})
        options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
        super().__init__(graph, seed, options)
        self.adapter = _description(device.device)
        parts = self.session.get_provider_graph_assignment_info()
        self.cpu_nodes = sum(len(part.get_nodes()) for part in parts if part.ep_name != device.ep_name)


def create(graph: Graph, seed: int, threads: int | None) -> Worker:
    return GpuWorker(graph, seed, threads, require_device())


def require_device() -> Any:
    """Returns the device that runs models, or raises BackendUnavailableError if this machine has none."""
    if (device := _working_device()) is None:
        raise BackendUnavailableError("the gpu backend found no WebGPU adapter", _ADAPTER_HELP)
    return device


@cache
def _working_device() -> Any:
    """A listed device may have no driver behind it, which shows only when a session starts."""
    for device in sorted(_devices(), key=lambda device: _is_software(device.device)):
        try:
            GpuWorker(_PROBE, 0, 1, device)
        except RunError:
            continue
        return device
    return None


def _devices() -> list[Any]:
    try:
        import onnxruntime_ep_webgpu as plugin
    except ImportError as error:
        raise BackendUnavailableError("the gpu backend needs the `gpu` extra", _INSTALL_HELP) from error
    silence_logs()
    try:
        onnxruntime.register_execution_provider_library("mlagents-migrate-webgpu", plugin.get_library_path())
    except Exception as error:  # onnxruntime's errors share no base class
        raise BackendUnavailableError(f"the WebGPU plugin does not load: {error}", _INSTALL_HELP) from error
    return [device for device in onnxruntime.get_ep_devices() if device.ep_name == plugin.get_ep_name()]


def _is_software(hardware: Any) -> bool:
    return bool(hardware.type == onnxruntime.OrtHardwareDeviceType.CPU)


def _description(hardware: Any) -> str:
    if _is_software(hardware):
        return "software adapter"
    numbers = f"{hardware.vendor} GPU {hardware.vendor_id:04x}:{hardware.device_id:04x}".strip()
    return str(hardware.metadata.get("Description", numbers))
