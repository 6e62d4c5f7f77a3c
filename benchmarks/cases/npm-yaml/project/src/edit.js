const YAML = require('yaml');
const { YAMLSeq } = require('yaml/types');

exports.addMember = (text, name) => {
  const roster = YAML.parseDocument(text);
  const members = roster.get('members');
  if (!(members instanceof YAMLSeq)) throw new TypeError('members must be a list');
  members.add(YAML.createNode(name));
  return roster.toString();
};
