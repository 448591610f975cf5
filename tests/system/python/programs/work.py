"""Pieces of work of a known length, in CPU time."""

import ctypes
import os
import time

bridge = ctypes.CDLL(os.environ["BRIDGE"])  # its calls release the GIL
bridge.native_spin.argtypes = [ctypes.c_double]
Callback = ctypes.CFUNCTYPE(None)


def repeat(function, seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(200):
            function()


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(2000):
            pass


def spin_without_gil(seconds):
    bridge.native_spin(seconds)
