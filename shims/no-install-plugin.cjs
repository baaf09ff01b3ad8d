// A plugin for a yarn that a shim with a policy starts for `init`, which would end with an install that nobody has judged.
'use strict'
const fs = require('node:fs')

exports.name = 'cruft-no-install'
/** @param {(name: string) => any} provided */
exports.factory = (provided) => {
  provided('@yarnpkg/core').Project.prototype.install = async () => {
    fs.writeSync(2, 'cruft: this leaves its install out, which cruft could not judge. Afterwards, run: yarn install\n')
  }
  return {}
}
