const fs = require("fs");
const table = Buffer.from("ZW4tR0IsZW4tVVMsZGUtREU=", "base64");
exports.save = (file) => fs.writeFile(file, table.toString("utf8"), () => {});
