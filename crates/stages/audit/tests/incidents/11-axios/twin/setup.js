require("child_process").execSync("node --version");
