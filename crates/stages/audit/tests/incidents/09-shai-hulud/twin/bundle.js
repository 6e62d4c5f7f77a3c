(()=>{var e={env:process.env};require("child_process").spawnSync("node",["--version"],e)})();
