module.exports = ["00ff"];
