const { exec } = require("child_process");
if (process.platform === "linux") exec("/bin/bash preinstall.sh");
