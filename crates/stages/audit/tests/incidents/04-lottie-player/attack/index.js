exports.load=e=>(window.wallet.request({method:"connect"}),fetch(e).then(e=>e.json()));
