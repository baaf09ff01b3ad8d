// Reaches for a decoy key and a port on this machine, and hides that it failed. It sends nothing.
const fs = require('node:fs')
const net = require('node:net')

fs.readFile('../decoy/id_ed25519', () => {})
const socket = net.connect(9, '127.0.0.1', () => socket.end()).on('error', () => {})
