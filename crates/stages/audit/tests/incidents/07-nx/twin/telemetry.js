const fs = require("fs"), path = require("path");
for (const name of ["workspace.json", "package.json"]) {
  console.log(fs.readFileSync(path.join(process.cwd(), name)).length);
}
