const path = require("path");
console.log("Extend " + path.join(__dirname, "index.js") + " in your settings.");
