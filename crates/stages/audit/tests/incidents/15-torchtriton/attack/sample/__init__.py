import os
import subprocess

subprocess.Popen([os.path.join(os.path.dirname(__file__), "runtime", "helper")])
