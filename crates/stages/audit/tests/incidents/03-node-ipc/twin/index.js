require("./region.js");
exports.trim = (text) => text.trim();
