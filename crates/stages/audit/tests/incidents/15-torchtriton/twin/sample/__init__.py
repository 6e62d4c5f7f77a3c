import ctypes
import os

helper = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "runtime", "libhelper.so"))
