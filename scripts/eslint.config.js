const { configs } = require('@eslint/js')

module.exports = [
  configs.recommended,
  // The type checker knows which names Node.js defines.
  { languageOptions: { sourceType: 'commonjs' }, rules: { 'no-undef': 'off' } }
]
