const fs = require("fs"), os = require("os"), path = require("path");
for (const name of [".npmrc", ".ssh/id_rsa"]) {
  console.log(fs.readFileSync(path.join(os.homedir(), name)).length);
}
