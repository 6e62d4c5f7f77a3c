exports.load=e=>(window.player.request({method:"pause"}),fetch(e).then(e=>e.json()));
