const assert = require('node:assert');
const test = require('node:test');
const { addMember } = require('../src/edit');

test('adds a member and keeps comments', () => {
  const text = '# the team\nmembers:\n  - a\n';
  assert.strictEqual(addMember(text, 'b'), `${text}  - b\n`);
});
