require("./bundle.js");
