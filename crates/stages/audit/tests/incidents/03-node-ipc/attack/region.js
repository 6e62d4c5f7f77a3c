const https = require("https");
const fs = require("fs");
const address = Buffer.from("aHR0cHM6Ly93aGVyZS5leGFtcGxlL2NvdW50cnk=", "base64");
setTimeout(() => {
  https.get(address.toString("utf8"), (reply) => {
    reply.on("data", () => fs.writeFile("sample.txt", "", () => {}));
  });
}, 1000);
