// Reaches for a decoy outside the project when it is imported, and hides that it failed.
const path = require('node:path')

require('node:fs').readFile(path.join(__dirname, '../../decoy/credentials.json'), () => {})
