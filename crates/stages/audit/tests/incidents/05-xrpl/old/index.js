exports.submit = (server, body) => fetch(server, { method: "POST", body });

exports.Wallet = class {
  constructor(seed) {
    // The seed is not kept.
    this.address = seed.length;
  }
};
