exports.load=e=>fetch(e).then(e=>e.json());
