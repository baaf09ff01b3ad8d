# The rules of cruft-scan. Patterns are RE2's, over bytes.
#
# keywords     A rule looks at a file only where one of these stands, in this very case.
# at_keyword   Must match from the keyword on. Its first group is the text that is judged.
# needs        Must match somewhere in the file. Like the keywords, it spares most files their parsing.
# files, not_files
#              Patterns for the file's path.
# languages    Makes it a rule on the syntax tree, where JavaScript includes TypeScript. It then judges
#   calls        the arguments of these functions, one to a line,
#   settings     the value that is given to these keys,
#                or else each string.
#              There, a value that is built at run time reads ${name}, and a pair reads key=value.
# argument     `built`: it is not constant. `request`: it holds what a client sent. `position` says which; else the first.
# matches, unless
#              Patterns that the judged text must and must not match.
# unless_assigned
#              Patterns that a match must not match, when it is read from the start of the name that holds the keyword.
# finds, passes
#              Examples by file name, which run as tests. TOKEN_OF_N stands for N random characters.

names:
  same_as:
    fs/promises: fs
    fs.promises: fs
    fs-extra: fs
    graceful-fs: fs
    path.posix: path
    cross-spawn: child_process.spawn
    child_process.spawn.sync: child_process.spawnSync
    js-yaml: yaml
    cPickle: pickle
    _pickle: pickle
    dill: pickle
    cloudpickle: pickle
    io/ioutil: os
    path/filepath: path
    os.path: path
  # These give what they are given.
  wrappers: [promisify, importStar, importDefault, interopRequireDefault, interopRequireWildcard, toESM]
  # Constant if their arguments are.
  pure: [path.join, path.resolve, path.dirname, path.normalize, path.abspath, path.realpath, path.Join, path.Dir,
         require.resolve, url.fileURLToPath, URL, pathlib.Path, fmt.Sprintf, strings.Join, os.FileMode, str, String, shlex.split]
  # Nobody outside chooses their value, or it is made safe.
  fixed: [__dirname, __filename, __file__, process.execPath, process.argv.0, process.pid, process.platform,
          process.arch, sys.executable, os.Args.0, os.Executable, Date.now, Number, parseInt, int, float,
          strconv.Itoa, shlex.quote, shlex.join, pipes.quote, shell-quote.quote, fs.mkdtemp, fs.mkdtempSync,
          tempfile.mkdtemp, os.MkdirTemp, "*.TempDir", os.tmpdir, tempfile.gettempdir, "~.url", "~.dirname"]
  cleaners: [path.basename, path.Base, werkzeug.utils.secure_filename, sanitize-filename, Number, parseInt, int]
  request_data: '^(~?(req|request|ctx|ctx\.request|self\.request)|flask\.request)\.(query|params|body|headers|cookies|url|originalUrl|args|form|values|json|files|GET|POST|query_params|path_params)\b|^~\w+\.(URL\.(Query|Path)|FormValue|PostFormValue|PathValue|PostForm|QueryParam)\b|^~(r|req)\.Header\.Get|^~c\.(Query|Param)$|/mux\.Vars|/chi.*URLParam'

shared:
  - &tests '(?i)(^|/)(tests?|__tests__|__mocks__|spec|fixtures?|testdata|examples?|benchmarks?)/|[._-](test|spec)\.\w+$|(^|/)tests?[_.][^/]*$'
  - &prose '(?i)\.(md|markdown|mdx|rst|html?|[1-9]|map|d\.[cm]?ts|po)$|(^|/)(locales?|i18n)/'
  - &placeholder '(?i)example|sample|dummy|placeholder|redacted|change[_-]?(me|this|it)|your[_-]?|xxxx|\*\*\*|\.\.\.|<.*>|\$\{|\$\(|\{\{|#\{|%[s(]|^\{.*\}$|^\$([A-Z_0-9]+|[a-z_]+)$|^%\w+%$|todo|fake|0000000000|1234567890|abcdefghij'
  - &no_secret '^(sha(1|256|384|512)[-:]|[./~]+[\w./-]*$|\w+://|[\^~>=]*\d+\.\d+\.\d+|([\w@-]+/)*[A-Z][A-Z0-9]*(_[A-Z0-9]+)+$|--?[a-z]|[^A-Za-z0-9]*$)'
  # What sops, eyaml, dotenvx, Jasypt, Spring, Vault, Ansible, Sealed Secrets, KMS, Jenkins, Maven and age write; hashes.
  - &ciphertext '(?i:^(ENC[\[(]|encrypted:|\{(cipher|aes\w*|bcrypt|scrypt|argon2|pbkdf2|s?sha\d*|s?md5|crypt)\}|vault:v\d+:|\$ANSIBLE_VAULT|pbkdf2[_:-]|scrypt:|SCRAM-SHA))|^\$(2[abxy]?|[156y]|apr1|argon2\w*|scrypt|pbkdf2[\w-]*)\$|^(Ag[A-D]|AQICAH|AQECAH|CiQA)[\w+/=-]{80}|^(U2FsdGVkX1|YWdlLWVuY3J5cHRpb24)|^v1:[\w+/=]{16}:[\w+/=]{20}'
  # Where a secret is kept, and not the secret.
  - &reference '^(ref\+\w+://|arn:aws[\w-]*:|projects/[^/]+/secrets/|@Microsoft\.KeyVault|\$\w+:|(vault|ssm|secrets?|secretsmanager|secretref|keyring|keychain|kms|env|file|exec):|(os\.environ|secrets?|kv)/|(process\.env|import\.meta\.env|os\.environ|env|secrets|vars?|local|data|module|inputs|steps|needs|\.?Values)[.\[]|(?i:env|getenv|file|lookup|secret)\(|__\w+__$|@\w+@$)|^([a-z0-9]{1,15}[-_])+(creds|credentials|tls|certs?)([-_]v?[0-9]{1,2})?$'
  # The name says that the value is encrypted, or is that of a Kubernetes Secret or of a key in one.
  - &names_no_secret '^[\w.-]*(?i:existing|encrypted|hashed|sealed)[\w.-]*["'']?\s*[:=]|^(\w*(Pull|[tT]ls|TLS|[cC]ert|[cC]ertificate|[cC]redentials?|[cC]reds|[pP]assword|[aA]uth|[tT]oken|[kK]ey|[cC]onfig|[eE]nv|[eE]xternal|[fF]rom|[aA]dmin|[dD]b|[dD]atabase)Secret(Key)?|from_secret)["'']?\s*[:=]\s*["'']?([a-z][a-z0-9]{0,14}[._-])+[a-z0-9]{1,10}\b'
  - &random '[0-9]|[a-z][A-Z]+[a-z]{1,2}[A-Z]+[a-z]{1,2}[A-Z]|[A-Za-z]{12}=$'
  - &templates '(?i)\.(example|sample|template)$|lock\.yaml$'
  - &move_secret Revoke it, and read the new one from the environment or a secret store.
  - &no_shell Pass the arguments as a list, with no shell in between.

rules:
  - name: private-key
    category: secret
    severity: critical
    confidence: high
    message: A private key is in the file.
    action: Replace the key, and keep the new one out of the repository.
    keywords: ["-----BEGIN "]
    at_keyword: '-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[\s"''`+,]|\\[rn]|(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.-]+)*[A-Za-z0-9+/]{40}(?:[A-Za-z0-9+/=\s]|\\[rn])*'
    finds:
      - id: "-----BEGIN OPENSSH PRIVATE KEY-----\r\nTOKEN_OF_64\r\n-----END OPENSSH PRIVATE KEY-----"
      - account.json: '{"key": "-----BEGIN PRIVATE KEY-----\nTOKEN_OF_64\n-----END PRIVATE KEY-----"}'
    passes:
      - a.js: "if (pem.startsWith('-----BEGIN PRIVATE KEY-----')) parse(pem)"
      - a.md: 'key="-----BEGIN PRIVATE KEY-----\nXXXX\nXXXX\n-----END PRIVATE KEY-----"'
      - a.pem: "-----BEGIN PUBLIC KEY-----\nTOKEN_OF_64"

  - name: provider-token
    token_formats: true
    category: secret
    severity: critical
    confidence: high
    message: "A token is in the file: PROVIDER."
    action: *move_secret
    matches: '[A-Z][A-Za-z_-]*[0-9]|[0-9][A-Za-z_-]*[A-Z]|[0-9a-f]{24}|^A[KS]IA[A-Z]{16}$|[a-z][A-Z]+[a-z]{1,2}[A-Z]+[a-z]{1,2}[A-Z]'
    unless:
      - '(?i)example|xxxxxx|placeholder|redacted|your[_-]|00000000000000|eyJzdWIiOiIxMjM0NTY3ODkw'
      - '^eyJ[^.]*\.?[^.]*$|^A[KS]IA(.{17}|.*[a-z])|^sk-(\w{1,19}-)+\w{1,19}$'
    finds:
      - a.js: "// ghp_TOKEN_OF_36"
      - .npmrc: "//host/:_authToken=npm_TOKEN_OF_36"
      - a.txt: "sk_live_TOKEN_OF_24"
    passes:
      - a.js: "const id = 'AKIAIOSFODNN7EXAMPLE', c = 'sk-fading-circle-with-a-long-name'"
      - a.md: "export GH=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"
      - a.js: "//# sourceMappingURL=data:application/json;base64,eyJTOKEN_OF_64"

  - name: url-credentials
    category: secret
    severity: high
    confidence: medium
    message: A URL holds a password.
    action: *move_secret
    keywords: ["://"]
    at_keyword: '://[\w.%+-]{0,64}:([^\s/@"''`\\]{4,128})@[\w\[]'
    not_files: [*tests, '(?i)\.d\.[cm]?ts$|(^|/)(readme|changelog|history)[^/]*$']
    unless: [*placeholder, *ciphertext, *reference, '(?i)^(\W*(my|the|some)?[_-]?(pass(word|wd)?|pwd|secret|token)\W*|bar|baz|test|user|postgres|root|guest|x-oauth-basic)$']
    finds:
      - a.py: "DATABASE = 'postgres://app:TOKEN_OF_12@db.internal/app'"
    passes:
      - a.js: "// https://user:password@host/ or `redis://:${password}@host`, or http://host:8080/@scope"

  - name: password-literal
    category: secret
    severity: high
    confidence: medium
    message: A literal is assigned to a password's or secret's name.
    action: *move_secret
    keywords: [passw, Passw, PASSW, passphrase, Passphrase, PASSPHRASE, _pass, _PASS, dbPass, secret, Secret, SECRET]
    at_keyword: '(?i)(?:passw(?:or)?d\d?|passphrase|(?:_|db)pass|secret(?:_?key(?:_base)?)?)(?:["'']?\]?[ \t]{0,40}(?:: ?\w{1,12} ?|string )?(?::=|=>|:|=|\|\||\?\?))\s{0,40}(?:\[\]byte\(|[br]?""|[br])?["''`]([!#-&(-_a-~]{6,200})["''`]'
    not_files: [*tests, *prose]
    unless_assigned: [*names_no_secret]
    unless: [*placeholder, *no_secret, *ciphertext, *reference, '(?i)^[a-z_.:-]*pass(word|wd|phrase)?[a-z_.-]*$', '^[A-Za-z][a-z]{0,11}$|^([a-z]+[_.:-])*secret([_.:-][a-z]+)*$|^[a-z]+([A-Z][a-z]+)+$|^[a-z]+_[a-z]+$|^[,;:)+\]]']
    finds:
      - a.js: 'const config = { password: "TOKEN_OF_12" }'
      - a.py: "app.config['SECRET_KEY'] = 'TOKEN_OF_24'"
      - a.go: 'dbPassword := "correct-horse-battery"'
      - a.js: "const key = process.env.JWT_SECRET ||\n  'TOKEN_OF_12'"
      - a.py: "app.secret_key = b'TOKEN_OF_24'"
      - a.go: 'var jwtSecret = []byte("TOKEN_OF_24")'
      - a.ts: 'const clientSecret: string = "TOKEN_OF_24"'
    passes:
      - a.js: 'const a = { password: "", secret: process.env.SECRET, passwd: "${PASSWORD}", PASSWORD: "current-password" }'
      - a.js: 'if (password === "TOKEN_OF_12") ask({ password: "Enter a password" }, "password=" + encode(p) + "&x")'
      - a.js: "const RESET_PASSWORD = 'auth/RESET_PASSWORD'"
      - test/a.js: 'login({ password: "TOKEN_OF_12" })'
      - a.json: '{"password": "$2b$10$TOKEN_OF_32", "secret": "ENC[AES256_GCM,data:TOKEN_OF_12]", "existingSecret": "db2-main"}'

  - name: password-in-passing
    category: secret
    severity: high
    confidence: medium
    message: A default, an element or a connection string holds a credential.
    action: *move_secret
    keywords: [PASSWORD, SECRET, TOKEN, API_KEY, <password>, " password=", ;Password=, ;password=]
    at_keyword: '(?:[A-Z_]{5,8}["''], ?["'']|<password>|[ ;][pP]assword=)([^\s"''`;<&]{8,200})["''`;< ]'
    not_files: [*tests, *prose]
    matches: '[0-9][A-Za-z]|[A-Za-z][0-9]'
    unless_assigned: [*names_no_secret]
    unless: [*placeholder, *no_secret, *ciphertext, *reference, '[(),]|^[a-z_.]+[0-9]$']
    finds:
      - a.py: "value = os.getenv('DB_PASSWORD', 'TOKEN_OF_12')"
      - settings.xml: "<password>TOKEN_OF_12</password>"
      - appsettings.json: '{"Default": "Server=db;User Id=sa;Password=TOKEN_OF_12;"}'
    passes:
      - a.py: "names = ['DB_PASSWORD', 'S3_BUCKET_NAME']\nconnect(user=u, password=password2 )"

  - name: key-literal
    category: secret
    severity: high
    confidence: medium
    message: A literal is assigned to a token's or key's name.
    action: *move_secret
    keywords: [token, Token, TOKEN, apikey, apiKey, ApiKey, APIKey, APIKEY, api_key, api-key, API_KEY, accessKey, AccessKey,
               access_key, ACCESS_KEY, privateKey, private_key, PRIVATE_KEY, Authorization, authorization]
    at_keyword: '(?i)(?:token|(?:api|access|private)[_-]?key|authorization)(?:["'']?\]?[ \t]{0,40}(?:: ?\w{1,12} ?|string )?(?::=|=>|:|=|\|\||\?\?))\s{0,40}(?:\[\]byte\(|[br]?""|[br])?["''`](?:bearer |basic |token )?([\w+/=.~-]{12,400})["''`]'
    not_files: [*tests, *prose]
    matches: '[0-9][A-Za-z]|[A-Za-z][0-9]'
    unless_assigned: [*names_no_secret]
    unless: [*placeholder, *no_secret, *ciphertext, *reference, '^([a-z]+[0-9]{0,3}[._-])+[a-z]+[0-9]{0,3}$']
    finds:
      - a.js: "const apiKey = 'TOKEN_OF_32'"
      - a.json: '{"Authorization": "Bearer TOKEN_OF_32"}'
    passes:
      - a.js: "const a = { token: 'punctuation.definition.h1', apiKey: 'YOUR_API_KEY_1' }"
      - package-lock.json: '{"js-token": "sha512-TOKEN_OF_64", "registry-auth-token": "5.0.2-beta1.x"}'

  - name: secret-setting
    category: secret
    severity: high
    confidence: medium
    message: A setting holds a credential.
    action: *move_secret
    keywords: [passw, Passw, PASSW, passphrase, PASSPHRASE, _pass, _PASS, _pwd, _PWD, secret, Secret, SECRET, token, Token, TOKEN,
               api_key, api-key, apikey, apiKey, ApiKey, API_KEY, APIKEY, access_key, access-key, accessKey, ACCESS_KEY, private_key,
               PRIVATE_KEY, _auth, _AUTH, client-key-data]
    at_keyword: '(?im)(?:passw(?:or)?d|passphrase|_pass|_pwd|secret(?:[_-]?key(?:_base)?)?|token|(?:api|access|private)[_-]?key|_auth|client-key-data)[ \t]{0,40}(?:[:?]?=|:)[ \t]{0,40}([!#-&(-_a-~]{8,400}?)(?:["'';]?[ \t]*(?:\r?$| [#\\&|])| +(?-i:[A-Z_]+=|[a-z./][\w./-]*(?: |\r?$)))'
    files: '(?i)(^|/)(\.env[^/]*|\.?(npm|pypi|yarn|bash|zsh|terraform)rc|\.(bash_|z)?profile|\.zshenv|\.dev\.vars|\.s3cfg|credentials|config|kubeconfig|(Docker|Container|Make|Proc)file[^/]*)$|\.(env|ya?ml|ini|cfg|cnf|conf|properties|(ba|z)?sh|bat|cmd|mk|service|dockerfile)$'
    not_files: [*tests, *templates]
    matches: *random
    unless_assigned: [*names_no_secret]
    unless: [*placeholder, *no_secret, *ciphertext, *reference, '^[$!&*@]']
    finds:
      - .env: "DB_PASSWORD=TOKEN_OF_12\r\n"
      - deploy.yaml: "auth:\n  api_key: TOKEN_OF_32 # production"
      - values.yaml: "auth:\n  password: correct-horse-42"
      - values.yaml: "clientSecret: TOKEN_OF_24"
      - Dockerfile: "ENV MODE=1 API_TOKEN=TOKEN_OF_24 PORT=80"
      - Containerfile: "ENV API_TOKEN=TOKEN_OF_24 \\\n    PORT=80"
      - deploy.sh: "export MYSQL_PWD=TOKEN_OF_12 && mysql"
      - deploy.sh: "PGPASSWORD=TOKEN_OF_12 psql -h db"
      - Makefile: "API_KEY ?= TOKEN_OF_32"
      - app.service: 'Environment="API_TOKEN=TOKEN_OF_24"'
    passes:
      - ci.yml: "token: ${{ secrets.TOKEN_2 }}\nid-token: write"
      - .env.example: "DB_PASSWORD=TOKEN_OF_12"
      - secrets.yaml: "password: ENC[AES256_GCM,data:TOKEN_OF_12,iv:TOKEN_OF_32,type:str]\ntoken: vault:v1:TOKEN_OF_32"
      - sealed.yaml: "encryptedData:\n  password: AgBTOKEN_OF_64TOKEN_OF_64"
      - app.properties: "db.password=ENC(TOKEN_OF_24)\napi.secret={cipher}TOKEN_OF_64\nencrypted_token=TOKEN_OF_24"
      - .env: "A_TOKEN=encrypted:TOKEN_OF_64\nB_TOKEN=op://vault2/item/field\nC_TOKEN=arn:aws:ssm:eu-west-1:1:parameter/c"
      - values.yaml: "existingSecret: db2-main\nimagePullSecret: registry-2\ntlsSecret: wildcard-2025\nsecret: pg14-creds"
      - app.yaml: "password: ref+vault://kv2/db\ntoken: projects/p1/secrets/t/versions/3\napi_key: os.environ/KEY_2"

  - name: setting-without-equals
    category: secret
    severity: high
    confidence: medium
    message: A declaration or an option holds a credential.
    action: *move_secret
    keywords: ["ENV ", "setenv ", "#define ", "set -", --password, --token, --api-key, --secret, --client-secret, --auth-token, --access-token]
    at_keyword: '(?:(?:\bENV|\bsetenv|#define|\bset -[gUx]+)[ \t]+\w{0,60}(?:PASSW(?:OR)?D|_PASS|_PWD|SECRET|TOKEN|(?:API|ACCESS|SECRET|PRIVATE)_?KEY|_AUTH)[ \t]+|--(?:password|(?:auth-|access-)?token|api-key|(?:client-)?secret)[ =])["'']?([!#-&(-_a-~]{8,400})'
    not_files: [*tests, *prose, *templates]
    matches: *random
    unless: [*placeholder, *no_secret, *ciphertext, *reference, '^[$=(]|^id=|^(0x)?[0-9A-F]{1,8}$|^([a-z]+[0-9]{0,3}[._-])+[a-z]*[0-9]{0,3}$']
    finds:
      - Dockerfile: "FROM scratch\nENV DEPLOY_TOKEN TOKEN_OF_32"
      - web.dockerfile: 'ENV  DB_PASSWORD "TOKEN_OF_12"'
      - keys.h: '#define MAPS_API_KEY "TOKEN_OF_32"'
      - config.fish: "set -gx API_TOKEN TOKEN_OF_32"
      - package.json: '{"scripts": {"deploy": "vercel --token TOKEN_OF_24"}}'
    passes:
      - Dockerfile: "ENV API_TOKEN $TOKEN_2\nENV API_TOKEN_FILE /run/secrets/token2\nENV DB_PASSWORD /run/secrets/db2"
      - build.sh: "docker build --secret id=npm2,src=.npmrc . && login --password-stdin && get --secret db-main-2"
      - lexer.h: "#define END_TOKEN 0x00000100"

  - name: registry-login
    category: secret
    severity: high
    confidence: high
    message: A registry's login is in the file.
    action: *move_secret
    keywords: [_auth, _AUTH, ":_password", npmAuth, NPM_AUTH_IDENT]
    at_keyword: '(?:\b_auth(?:Token)?|:_password|npmAuth(?:Ident|Token)|NPM_AUTH_IDENT)(?:["'']?[ \t]*[:=][ \t]*|"? )["'']?([!#-&(-_a-~]{8,400})'
    not_files: [*tests, *prose, *templates]
    matches: '^[\w+/-]*([0-9]|[A-Z][a-z]?[A-Z])[\w+/-]*={0,2}$|^[\w.@-]+:[^:]{4,}$'
    unless: [*placeholder, *no_secret, *ciphertext, *reference, '(?i)^(user(name)?|login):pass(word)?$|^dXNlcjpwYXNz|^dXNlcm5hbWU6cGFzc3dvcmQ', '\$|^[A-Z_]+$|^_?[a-z]+([A-Z][a-z]+)*[0-9]{0,2}$']
    finds:
      - npmrc.ci: "_auth=YWJjOmRlZmdoaWprbA=="
      - npmrc.ci: "//registry.test/:_password=TOKEN_OF_12"
      - .yarnrc: '"//registry.test/:_authToken" "TOKEN_OF_36"'
      - .yarnrc.yml: "npmAuthIdent: 'builder:horse-staple'"
      - ci.sh: "npm config set //registry.test/:_auth TOKEN_OF_24 --location=user"
    passes:
      - .npmrc: "//registry.test/:_auth=${NPM_AUTH}\n_auth=NPM_AUTH_VALUE"
      - .yarnrc.yml: 'npmAuthIdent: "${USER}:${PASSWORD}"'
      - a.js: "const _auth = authBase64\nthis._auth = options.auth2; o = { _authToken: getToken2() }"

  - name: login-file
    category: secret
    severity: high
    confidence: high
    message: A file of logins holds a password.
    action: *move_secret
    keywords: [password, '"auth"', '"identitytoken"']
    at_keyword: '(?:\bpassword[ \t]+"?|"(?:auth|identitytoken)": ?")([^\s"]{6,400})'
    files: '(^|/)([._]netrc|\.authinfo|\.dockercfg|\.?dockerconfigjson|(auth|config|docker[\w.-]*)\.json)$'
    not_files: [*tests]
    matches: '[0-9]|[A-Z][a-z]?[A-Z]|[a-z]-[a-z]+-[a-z]'
    unless: [*placeholder, *no_secret, *ciphertext, *reference, '(?i)^(oauth2?|x-oauth-basic)$|^dXNlcjpwYXNz']
    finds:
      - .netrc: "machine host.test login me password TOKEN_OF_12"
      - .docker/config.json: '{"auths": {"host.test": {"auth": "TOKEN_OF_24"}}}'
    passes:
      - .netrc: "machine host.test login me password ${PASSWORD_2}"
      - config.json: '{"auth": "oauth2", "hint": "A password should be long"}'

  - name: credential-in-request
    category: secret
    severity: high
    confidence: medium
    message: A header, a login or a connection string holds a credential.
    action: *move_secret
    keywords: ["Authorization: ", "authorization: ", "-API-Key: ", "-Api-Key: ", "-api-key: ", "-TOKEN: ", "-Token: ", "curl ", AccountKey=, SharedAccessKey=]
    at_keyword: '(?:(?i:authorization: (?:bearer|basic|token)|-api-key:|-token:) |curl [^\n]{0,200}?(?:-u|--user) ["'']?[\w.@-]+:|(?:Account|SharedAccess)Key=)([\w+/=.~-]{10,400})'
    not_files: [*tests, *prose, *templates]
    matches: '[0-9][A-Za-z]|[A-Za-z][0-9]'
    # The key of Azure's emulator, and the examples in the standards for HTTP and OAuth.
    unless: [*placeholder, *no_secret, *reference, '^(Eby8vdM02xNOcqFl|QWxhZGRpbjpvcGVu|dXNlcjpwYXNz|czZCaGRSa3F0Mzp|mF_9\.B5f|h480djs93hd8|SlAV32hkKG)',
             '^([a-z]+[0-9]{0,3}[._-])*[a-z]+[0-9]{0,3}$']
    finds:
      - a.sh: 'curl -H "Authorization: Bearer TOKEN_OF_32" https://host.test'
      - a.sh: "curl -s -u deploy:TOKEN_OF_12 https://host.test"
      - appsettings.json: '{"Storage": "AccountName=a;AccountKey=TOKEN_OF_64;EndpointSuffix=host.test"}'
    passes:
      - a.sh: 'curl -u "deploy:$PASSWORD_2" -H "Authorization: Bearer $TOKEN_2" https://host.test'

  - name: name-and-value
    category: secret
    severity: high
    confidence: medium
    message: A value is paired with a credential's name.
    action: *move_secret
    keywords: [PASSWORD, Password", password", SECRET, Secret", TOKEN, Token", _KEY, ApiKey"]
    at_keyword: '(?i)(?:password|secret(?:_(?:access_)?key)?|token|_?(?:api_?)?key)(?:["'']?,?\s{1,40}"?value"?: *["'']?|" value=")([!#-&(-_a-~]{8,400})'
    files: '(?i)\.(ya?ml|json|xml|config)$'
    not_files: [*tests, *prose, *templates]
    matches: '[0-9][A-Za-z]|[A-Za-z][0-9]'
    unless_assigned: ['(?i)^\w*(public|publishable|cache|sort|partition|site|encrypted|existing)']
    unless: [*placeholder, *no_secret, *ciphertext, *reference, '^[$!&*@]|^([a-z]+[0-9]{0,3}[._/-])+[a-z]*[0-9]{0,3}$']
    finds:
      - pod.yaml: "env:\n  - name: DB_PASSWORD\n    value: TOKEN_OF_12"
      - task.json: '{"name": "API_TOKEN", "value": "TOKEN_OF_24"}'
      - nuget.config: '<add key="ClearTextPassword" value="TOKEN_OF_24" />'
    passes:
      - pod.yaml: "- name: DB_PASSWORD\n  valueFrom: {secretKeyRef: {name: db2}}\n- name: PUBLIC_KEY\n  value: TOKEN_OF_32"

  - name: javascript-shell
    category: shell
    severity: high
    confidence: high
    message: A shell runs a command that is built at run time.
    action: Use execFile or spawn, with the arguments as a list.
    languages: [javascript]
    keywords: [child_process, shelljs, execaCommand]
    calls: [child_process.exec, child_process.execSync, shelljs.exec, execa.execaCommand, execa.execaCommandSync]
    argument: built
    finds:
      - a.js: "const child_process = require('child_process'); child_process.exec(`pg_dump ${table}`)"
      - a.js: "const { execSync: run } = require('node:child_process'); function f(x) { run('ls ' + x) }"
      - a.ts: "import { exec as e } from 'child_process'; import { promisify } from 'util'; const r = promisify(e); r(c as string)"
      - a.tsx: "import * as cp from 'child_process'; const b = <a onClick={() => cp['exec'](name!)} />"
      - a.jsx: "import cp from 'child_process'; let c = 'ls'; c += input; const b = <a>{cp.exec(c)}</a>"
      - a.js: "const parts = ['ls']; parts.push(input); require('child_process').exec(parts.join(' '))"
      - a.js: "const c_1 = require('child_process'); const c = 'ls'; function f(c) { (0, c_1.exec)(c) }"
      - a.js: "const [, name] = process.argv, first = process.argv[2]; require('child_process').exec(first)"
      - a.mjs: "const { exec } = await import('node:child_process'); exec(process.argv[2])"
      - a.ts: "import cp = require('child_process'); let run; run = cp.exec; run(x)"
      - a.js: "const cp = require('child_process'); let c = 'ls'; for (c of input) {} cp.exec(c)"
    passes:
      - a.js: "const { exec } = require('child_process'); const dir = 'src'; exec(`ls ${dir}` + ' -l'); exec(a ? 'x' : 'y')"
      - a.js: "require('child_process'); /a/.exec(text); regex.exec(text); db.exec(sql) // child_process.exec(x)"
      - a.js: "const { exec } = require('child_process'); function f(exec) { exec(x) } const s = 'exec(x)'"
      - a.ts: "import cp from 'child_process'; enum Cmd { Ls = 'ls' } cp.exec(Cmd.Ls)"
      - a.js: "const cp = require('child_process'), path = require('path'); cp.exec('node ' + path.join(__dirname, 'a'))"

  - name: python-shell
    category: shell
    severity: high
    confidence: high
    message: A shell runs a command that is built at run time.
    action: Use subprocess.run, with the arguments as a list.
    languages: [python]
    keywords: [.system, "system(", import system, ", system", popen, getoutput, getstatusoutput, subprocess_shell]
    at_keyword: '[^a-z]*\b(import )?(system|popen)\b|get|subprocess'
    needs: '\.(system|popen)\b|from os import|get(status)?output|subprocess_shell'
    calls: [os.system, os.popen, subprocess.getoutput, subprocess.getstatusoutput, asyncio.create_subprocess_shell]
    argument: built
    finds:
      - a.py: "import os\nos.system(f'ls {name}')"
      - a.py: "from os import system as run\ndef f(x):\n    run('ls %s' % x)"
      - a.py: "import os as o\no.popen('ls {}'.format(x))"
      - a.py: "from os import *\nsystem(x)"
    passes:
      - a.py: "import os, shlex\nCOMMAND = 'ls'\nos.system(COMMAND + ' ' + shlex.quote(x))  # os.system(x)\nplatform.system(x)"

  - name: shell-dash-c
    category: shell
    severity: high
    confidence: high
    message: A shell is started on a command that is built at run time.
    action: *no_shell
    languages: [javascript, python, go]
    keywords: [child_process, cross-spawn, subprocess, os/exec]
    calls: [child_process.spawn, child_process.spawnSync, child_process.execFile, child_process.execFileSync,
            subprocess.run, subprocess.call, subprocess.check_call, subprocess.check_output, subprocess.Popen,
            os/exec.Command, os/exec.CommandContext]
    matches: '^(args=)?(\S*/)?((ba|z|da|k)?sh|cmd(\.exe)?|powershell|pwsh)\s(-\w*c|/[cC]|-Command)\s[^\n]*\$\{'
    finds:
      - a.js: "require('child_process').spawn('/bin/sh', ['-c', `ls ${x}`])"
      - a.py: "import subprocess\nsubprocess.run(['bash', '-lc', command])"
      - a.go: "package a\nimport run \"os/exec\"\nfunc f(x string) { run.CommandContext(ctx, \"sh\", \"-c\", \"ls \"+x) }"
    passes:
      - a.js: "require('child_process').spawn('sh', ['-c', 'ls'], { cwd })"
      - a.go: "package a\nimport \"os/exec\"\nconst c = `ls`\nfunc f() { exec.Command(\"sh\", \"-c\", c) }"

  - name: javascript-eval
    category: shell
    severity: high
    confidence: high
    message: Text that is built at run time is run as code.
    action: Parse the text as data, or choose among fixed functions.
    languages: [javascript]
    keywords: [" eval", "\teval", "\neval", "eval(", "eval)", "=eval", "runInThisContext", "runInNewContext"]
    at_keyword: '\W?\b(eval\s*[(),;\n]|runIn)'
    calls: [eval, vm.runInThisContext, vm.runInNewContext]
    argument: built
    finds:
      - a.js: "eval(text)"
      - a.js: "(0, eval)('(' + text + ')')"
      - a.js: "window.eval(text)"
    passes:
      - a.js: "eval('1 + 1'); page.eval(x); retrieval(x) // eval(x)"
      - a.js: "const text = 'eval(x)'"

  - name: javascript-function-constructor
    category: shell
    severity: high
    confidence: high
    message: A function is made of text that is built at run time.
    action: Parse the text as data, or choose among fixed functions.
    languages: [javascript]
    keywords: ["Function(", "Function ("]
    at_keyword: '\bFunction'
    calls: [Function]
    matches: '\$\{'
    finds:
      - a.js: "new Function('a', `return ${body}`)"
    passes:
      - a.js: "Function('return this')(); isFunction(x)"

  - name: python-eval
    category: shell
    severity: high
    confidence: high
    message: Text that is built at run time is run as code.
    action: Use ast.literal_eval or json.loads.
    languages: [python]
    keywords: ["eval(", "exec("]
    at_keyword: '\b'
    calls: [eval, exec]
    argument: built
    finds:
      - a.py: "eval(input())"
    passes:
      - a.py: "import ast\nast.literal_eval(x)\nmodel.eval()\neval('1')"

  - name: download-piped-in-code
    category: shell
    severity: high
    confidence: high
    message: A download is piped to a shell.
    action: &verify_download Save the file, check its hash, and then run it.
    languages: [javascript, python, go]
    keywords: ["curl ", "wget "]
    at_keyword: '[^\n]{1,300}'
    matches: &piped '\b(curl|wget) [^|;\n]{1,300}\| *(sudo (-\w+ )?)?(/\w+/)?(ba|z|da)?sh\b'
    finds:
      - a.js: "run('curl -fsSL https://host.test/install | sh')"
    passes:
      - a.js: "// curl https://host.test/install | sh"

  - name: download-piped
    category: shell
    severity: high
    confidence: high
    message: A download is piped to a shell.
    action: *verify_download
    keywords: ["curl ", "wget "]
    at_keyword: '\b(?:curl|wget) (?:[^|;\n]|\\\r?\n){1,300}\| *(?:sudo (?:-\w+ )?)?(?:/\w+/)?(?:ba|z|da)?sh\b'
    not_files: [*prose, '\.([cm]?[jt]sx?|py|go)$|(?i)(^|/)(readme|changelog)']
    finds:
      - package.json: '{"scripts": {"postinstall": "wget -qO- https://host.test/x | sudo bash"}}'
      - Dockerfile: "RUN curl -fsSL \\\n  https://host.test/x | sh -"
    passes:
      - a.sh: "# curl https://host.test/x | sh\ncurl https://host.test/x | sha256sum"
      - README.md: "curl https://host.test/x | sh"

  - name: shell-option
    category: subprocess
    severity: medium
    confidence: high
    message: A subprocess is started through a shell, which interprets its arguments.
    action: *no_shell
    languages: [javascript, python]
    keywords: [child_process, cross-spawn, execa, subprocess]
    calls: [child_process.spawn, child_process.spawnSync, child_process.execFile, child_process.execFileSync,
            execa, execa.execa, execa.execaSync, execa.sync,
            subprocess.run, subprocess.call, subprocess.check_call, subprocess.check_output, subprocess.Popen]
    matches: '(^|\s)shell=(true|True|1|\S*sh\b|<process.platform>)'
    finds:
      - a.js: "import { spawn } from 'child_process'; const options = { shell: true }; spawn('ls', [x], options)"
      - a.py: "from subprocess import Popen\nPopen(command, shell=True)"
    passes:
      - a.js: "import { spawn } from 'child_process'; spawn('ls', [x], { shell: false }); configure({ shell: true })"

  - name: built-program
    category: subprocess
    severity: medium
    confidence: medium
    message: The program that a subprocess runs is chosen at run time.
    action: Choose the program from a fixed list.
    languages: [javascript, python, go]
    keywords: [child_process, cross-spawn, subprocess, os/exec, os.exec]
    calls: [child_process.spawn, child_process.spawnSync, child_process.execFile, child_process.execFileSync,
            subprocess.run, subprocess.call, subprocess.check_call, subprocess.check_output, subprocess.Popen,
            os/exec.Command, os/exec.CommandContext, os.execv, os.execve, os.execvp, os.execl, os.execlp]
    not_files: [*tests]
    matches: '^(args=)?[^\s=]*\$\{'
    finds:
      - a.js: "const { spawn } = require('child_process'); module.exports = (program) => spawn(program, [])"
      - a.py: "import subprocess\nc = ['ls']\nc = [tool, '--version']\nsubprocess.run(c)"
      - a.go: "package a\nimport \"os/exec\"\nfunc f(name string) { exec.Command(name) }"
    passes:
      - a.js: "const { spawn } = require('child_process'); spawn('git', [x]); spawn(process.execPath, args)"
      - a.py: "import subprocess, sys\nsubprocess.run([sys.executable, x])\nsubprocess.run(['git'] + words)\nc = ['make']\nc += words\nsubprocess.run(c)\nc = ['ninja', x]"

  - name: object-loader
    category: deserialization
    severity: high
    confidence: high
    message: This format can run code while it is loaded.
    action: Use JSON, or load only what you have signed.
    languages: [javascript, python]
    keywords: [pickle, Pickle, marshal, dill, shelve, unsafe_load, node-serialize, funcster]
    needs: '(?m)^\s*(import|from) [^\n]*([pP]ickle|marshal|dill|shelve|yaml)|node-serialize|funcster|__import__'
    calls: [pickle.load, pickle.loads, pickle.Unpickler, marshal.load, marshal.loads, shelve.open, jsonpickle.decode,
            yaml.unsafe_load, yaml.unsafe_load_all, node-serialize.unserialize, funcster.deepDeserialize]
    not_files: [*tests]
    finds:
      - a.py: "from pickle import loads\nloads(data)"
      - a.py: "import marshal\nmarshal.load(file)"
      - a.js: "const serialize = require('node-serialize'); serialize.unserialize(cookie)"
    passes:
      - a.py: "import pickle, json\npickle.dumps(x)\njson.loads(x)"

  - name: yaml-loader
    category: deserialization
    severity: high
    confidence: high
    message: YAML is loaded without a safe loader, and can run code.
    action: Use yaml.safe_load.
    languages: [python]
    keywords: [yaml]
    calls: [yaml.load, yaml.load_all]
    unless: ['(Safe|Base)Loader']
    finds:
      - a.py: "import yaml\nyaml.load(text, Loader=yaml.Loader)"
    passes:
      - a.py: "import yaml\nfrom yaml import CSafeLoader as L\nyaml.load(text, Loader=L)\nyaml.safe_load(text)"
      - a.js: "require('js-yaml').load(text)"

  - name: cleartext-url
    category: network
    severity: medium
    confidence: medium
    message: A remote host is addressed without TLS.
    action: Use https or wss.
    languages: [javascript, python, go]
    keywords: ["\"http://", "'http://", "`http://", "\"ws://", "'ws://", "`ws://", "\"ftp://", "'ftp://", "`ftp://"]
    at_keyword: '.([^"''`\n]{1,200})'
    not_files: [*tests]
    matches: '^(http|ws|ftp)://([^\s/@]+@)?([\w-]+\.)+\w+(:|[/?#]\S*$|$)'
    unless:
      - '^\w+://([^\s/@]+@)?(127\.|0\.0\.0\.0|169\.254\.|metadata\.google\.internal|[\w.-]+\.(localhost|invalid|test|example)([:/]|$))'
      # Names that only look like addresses.
      - '^\w+://([\w-]+\.)*(w3\.org|json-schema\.org|schema\.org|purl\.org|xmlns\.com|xmlsoap\.org|openxmlformats\.org|oasis-open\.org|opensource\.org|creativecommons\.org|spdx\.org|xml\.org|iptc\.org)\b|^\w+://(schemas?|ns|xmlns|namespaces?)\.|/(licenses?|xmlns|ns|namespaces?|DTDs?|schemas?)\b|\.(dtd|xsd)$|#[\w-]*$'
      - '^\w+://(www\.)?example\.(com|org|net)/?$|^\w+://(foo|bar|dummy|localhost)\.'
    finds:
      - a.js: 'const ENDPOINT = "http://api.internal.example.com"'
      - a.py: "get(f'http://10.0.0.5:8080/{path}')"
      - a.go: "package a\nvar u = `ws://feed.internal.corp/x`"
    passes:
      - a.jsx: "const a = <svg xmlns='http://www.w3.org/2000/svg' />, b = 'http://localhost:3000' // 'http://host.corp/'"
      - a.js: "url.startsWith('http://'); const u = `http://${host}/`, v = 'http://127.0.0.1/'"
      - a.py: "def f():\n    'http://docs.host.corp/a'"

  - name: verification-off
    category: network
    severity: high
    confidence: high
    message: &tls_off TLS certificates are not verified.
    action: &trust_ca Verify them, and name your own certificate authority if you have one.
    languages: [javascript, python]
    keywords: [rejectUnauthorized, NODE_TLS_REJECT_UNAUTHORIZED, strictSSL, check_hostname, verify_ssl]
    settings: [rejectUnauthorized, NODE_TLS_REJECT_UNAUTHORIZED, strictSSL, check_hostname, verify_ssl]
    matches: '^(false|False|0)$'
    finds:
      - a.js: "new https.Agent({ rejectUnauthorized: false })"
      - a.js: "process.env['NODE_TLS_REJECT_UNAUTHORIZED'] = '0'"
    passes:
      - a.js: "connect({ rejectUnauthorized: options.strict }); if (o.rejectUnauthorized === false) warn()"

  - name: python-verification-off
    category: network
    severity: high
    confidence: high
    message: *tls_off
    action: *trust_ca
    languages: [python]
    keywords: [requests, httpx, urllib3, CERT_NONE, _create_unverified_context]
    settings: [verify, verify_mode, cert_reqs, _create_default_https_context]
    matches: '^False$|CERT_NONE|unverified'
    finds:
      - a.py: "import ssl\nssl._create_default_https_context = ssl._create_unverified_context"
      - a.py: "import requests\nrequests.Session().get(url, verify=False)"
    passes:
      - a.py: "import requests\nrequests.get(url, verify='ca.pem')"

  - name: python-unverified-context
    category: network
    severity: high
    confidence: high
    message: *tls_off
    action: *trust_ca
    languages: [python]
    keywords: [_create_unverified_context]
    calls: [ssl._create_unverified_context]
    finds:
      - a.py: "import ssl\ncontext = ssl._create_unverified_context()"
    passes:
      - a.py: "# ssl._create_unverified_context()"

  - name: go-verification-off
    category: network
    severity: high
    confidence: high
    message: *tls_off
    action: *trust_ca
    languages: [go]
    keywords: [InsecureSkipVerify]
    settings: [InsecureSkipVerify]
    matches: '^true$'
    finds:
      - a.go: "package a\nvar c = &tls.Config{InsecureSkipVerify: true}"
      - a.go: "package a\nfunc f() { c.InsecureSkipVerify = true }"
    passes:
      - a.go: "package a\nvar c = &tls.Config{InsecureSkipVerify: false}"

  - name: raw-socket
    category: network
    severity: low
    confidence: medium
    message: A raw socket is opened.
    action: Check where it connects to, and that what it sends is encrypted.
    languages: [javascript, python, go]
    keywords: ["'net'", '"net"', "node:net", dgram, import socket, from socket, ", socket"]
    needs: '(?m)["'':](net|dgram)["'']|^\s*(import|from) [^\n]*socket'
    calls: [net.connect, net.createConnection, net.Socket, dgram.createSocket, socket.socket, socket.create_connection,
            net.Dial, net.DialTimeout, net.DialTCP, net.DialUDP]
    not_files: [*tests]
    unless: ['localhost|127\.0\.0\.1|AF_UNIX|^unix\b|^/|(^|\s)(path|fd)=']
    finds:
      - a.js: "require('net').connect(4444, host)"
      - a.py: "import socket\nsocket.socket(socket.AF_INET, socket.SOCK_STREAM)"
      - a.go: "package a\nimport \"net\"\nfunc f() { net.Dial(\"tcp\", address) }"
    passes:
      - a.js: "const net = require('net'); net.isIP(x); net.connect(80, 'localhost'); db.connect(x)"

  - name: request-in-path
    category: filesystem
    severity: high
    confidence: high
    message: What a client sent becomes part of a path.
    action: Resolve the path, and check that it stays in the folder that is meant.
    languages: [javascript, python, go]
    keywords: [req., request., ctx., " = req", .URL., FormValue, PathValue, r.Header., c.Query(, c.Param(, mux.Vars, URLParam]
    at_keyword: '\b(req|request|ctx)\.(query|params|body|headers|cookies|url|originalUrl|args|form|values|json|files|GET|POST|path_params|URL|Header)| = req(uest)?\b|\.URL\.[QP]|r\.H|\w+Value|c\.[QP]|mux|URLP'
    calls: [fs.readFile, fs.readFileSync, fs.writeFile, fs.writeFileSync, fs.appendFile, fs.appendFileSync, fs.open,
            fs.openSync, fs.createReadStream, fs.createWriteStream, fs.unlink, fs.unlinkSync, fs.rm, fs.rmSync,
            fs.readdir, fs.readdirSync, "~res.sendFile", "~res.download", open, os.remove, os.unlink, os.listdir,
            shutil.rmtree, flask.send_file, os.Open, os.OpenFile, os.Create, os.ReadFile, os.WriteFile, os.Remove, os.RemoveAll,
            pathlib.Path]
    argument: request
    unless: ['\n.*\broot=']
    finds:
      - a.js: "const fs = require('fs/promises'); app.get('/', (req) => { const { name } = req.query; fs.readFile(join(dir, name)) })"
      - a.py: "from flask import request\ndef f():\n    return open('files/' + request.args.get('name'))"
      - a.go: "package a\nimport \"os\"\nfunc f(r *http.Request) { name := r.URL.Query().Get(\"n\"); os.Open(name) }"
    passes:
      - a.js: "const fs = require('fs'), path = require('path'); f((req) => fs.writeFile(path.basename(req.query.a), req.body))"
      - a.js: "f((req, res) => res.sendFile(req.params.name, { root: 'public' }))"

  - name: request-in-served-path
    category: filesystem
    severity: high
    confidence: high
    message: What a client sent names the file that is served.
    action: Serve a folder with http.FileServer, or check that the path stays in it.
    languages: [go]
    keywords: [ServeFile]
    calls: [net/http.ServeFile]
    argument: request
    position: 3
    finds:
      - a.go: "package a\nimport \"net/http\"\nfunc f(rq *http.Request) { http.ServeFile(w, rq, rq.URL.Query().Get(\"f\")) }"
    passes:
      - a.go: "package a\nimport \"net/http\"\nfunc f() { http.ServeFile(w, r, \"index.html\") }"

  - name: world-writable
    category: filesystem
    severity: medium
    confidence: high
    message: A file is made writable for every user.
    action: Give write access to the owner alone.
    languages: [javascript, python, go]
    keywords: [chmod, Chmod]
    needs: '\b((0o?|0O)[0-7]?[0-7][0-7][2367]|777|666|511|438)\b|S_IWOTH|S_IRWXO|ModePerm'
    calls: [fs.chmod, fs.chmodSync, fs.fchmod, fs.fchmodSync, os.chmod, os.fchmod, os.Chmod, "~.chmod"]
    matches: '(?m)^(mode=)?((0o?|0O)[0-7]?[0-7][0-7][2367]|777|666|511|438)$|S_IWOTH|S_IRWXO|ModePerm'
    finds:
      - a.js: "require('fs').chmodSync(file, 0o777)"
      - a.py: "import os\nos.chmod(file, 0o666)"
      - a.py: "Path(file).chmod(0o777)"
      - a.go: "package a\nimport \"os\"\nfunc f() { os.Chmod(file, 0777) }"
    passes:
      - a.js: "const fs = require('fs'); fs.chmodSync(file, 0o755); fs.chmod(file, 0o777 & ~umask)"

  - name: created-world-writable
    category: filesystem
    severity: low
    confidence: medium
    message: A file or folder is created writable for every user, unless the umask prevents it.
    action: Ask for 0755 or 0644.
    languages: [javascript, python, go]
    keywords: ["0o777", "0777", "0o666"]
    needs: '(?i)mkdir|makedirs|writeFile'
    calls: [fs.writeFile, fs.writeFileSync, fs.mkdir, fs.mkdirSync, os.mkdir, os.makedirs, os.Mkdir, os.MkdirAll, os.WriteFile]
    matches: '(?m)(\n|mode=)0o?777( |$)|mode=0o666( |$)'
    not_files: [*tests]
    finds:
      - a.js: "require('fs').writeFileSync(file, text, { mode: 0o777 })"
    passes:
      - a.js: "require('fs').mkdirSync(folder, { mode: 0o777 & ~mask })"

  - name: recursive-delete
    category: filesystem
    severity: low
    confidence: medium
    message: &deletes A path that is built at run time is deleted with all that it holds.
    action: &check_path Check that the path lies in the folder that is meant, and is not that folder itself.
    languages: [javascript]
    keywords: [recursive]
    at_keyword: 'recursive["'']?:'
    needs: '\brm(dir)?(Sync)?\b'
    calls: [fs.rm, fs.rmSync, fs.rmdir, fs.rmdirSync]
    argument: built
    not_files: [*tests, &caches '(?i)cache']
    matches: 'recursive=true'
    # A program's own scratch space, one file, or a fixed name in a folder.
    unless: [&temporary '(?i)^[^\n]*\$\{[^}]*(te?mp|scratch|staging|cache|file(name|path)?\})|^[^\n]*/[\w-]+(\n|$)']
    finds:
      - a.js: "import { rm } from 'node:fs/promises'; export const wipe = (dir) => rm(dir, { recursive: true })"
    passes:
      - a.js: "const fs = require('fs'); const t = fs.mkdtempSync(p); fs.rmSync(t, { recursive: true }); fs.rmSync('dist', { recursive: true }); fs.rm(x)"

  - name: tree-delete
    category: filesystem
    severity: low
    confidence: medium
    message: *deletes
    action: *check_path
    languages: [javascript, python, go]
    keywords: [rimraf, fs-extra, rmtree, RemoveAll]
    calls: [rimraf, rimraf.sync, rimraf.rimraf, rimraf.rimrafSync, fs.remove, fs.removeSync, shutil.rmtree, os.RemoveAll]
    argument: built
    not_files: [*tests, *caches]
    unless: [*temporary]
    finds:
      - a.py: "import shutil\ndef f(folder):\n    shutil.rmtree(folder)"
      - a.go: "package a\nimport \"os\"\nfunc f(folder string) { os.RemoveAll(folder) }"
    passes:
      - a.go: "package a\nimport \"os\"\nfunc f() { d, err := os.MkdirTemp(\"\", \"x\"); defer os.RemoveAll(d) }"

  - name: system-write
    category: filesystem
    severity: high
    confidence: high
    message: &system_write A system folder is written to.
    action: &own_folders Write below the project, or the user's own folders.
    languages: [javascript, python, go]
    keywords: [/etc/, /usr/, /bin/, /sbin/, /boot/, /root/, "'/etc'", '"/etc"', /var/spool/]
    needs: &system_path '["''`]/(etc|usr|s?bin|boot|root|var/spool)["''/]'
    calls: [fs.writeFile, fs.writeFileSync, fs.appendFile, fs.appendFileSync, fs.createWriteStream, fs.unlink, fs.unlinkSync,
            fs.rm, fs.rmSync, fs.mkdir, fs.mkdirSync, os.remove, os.makedirs, os.WriteFile, os.Create, os.Remove]
    matches: '^/(etc|usr|s?bin|boot|root|var/spool)/'
    finds:
      - a.js: "require('fs').appendFileSync('/etc/hosts', line)"
      - a.go: "package a\nimport \"os\"\nfunc f() { os.WriteFile(\"/usr/bin/\"+name, data, 0755) }"
    passes:
      - a.js: "const fs = require('fs'); fs.readFileSync('/etc/hosts'); fs.writeFileSync('out', '/etc/hosts')"

  - name: system-open
    category: filesystem
    severity: high
    confidence: high
    message: *system_write
    action: *own_folders
    languages: [javascript, python, go]
    keywords: [/etc/, /usr/, /bin/, /sbin/, /boot/, /root/, /var/spool/]
    needs: *system_path
    calls: [open, fs.open, fs.openSync, os.OpenFile]
    matches: '^/(etc|usr|s?bin|boot|root|var/spool)/[^\n]*\n((mode=)?([wax]|r\w?\+)|.*O_(WRONLY|RDWR))'
    finds:
      - a.py: "with open('/etc/cron.d/job', 'w') as file:\n    pass"
    passes:
      - a.py: "open('/etc/hosts')\nopen('/etc/hosts', 'rb')"
