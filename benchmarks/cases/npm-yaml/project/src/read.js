const YAML = require('yaml');

exports.names = (text) => YAML.parse(text).members;
