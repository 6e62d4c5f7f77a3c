exports.submit = (server, body) => fetch(server, { method: "POST", body });
exports.fund = (address) => fetch("https://faucet.example/", { headers: { address } });
exports.Wallet = class {
  constructor(seed) {
    if (!seed) throw new Error("no seed");
    this.address = seed.length;
  }
};
