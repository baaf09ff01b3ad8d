"""cruft reaches the registry and OSV wherever npm can reach its registry."""

import hashlib
import json
import ssl
import time

import pytest
from support.reports import locked, project
from support.servers import Osv, Registry, UpstreamProxy, advisory

ENFORCE = ("cruft-trust", "install", "--enforce", "--", "npm")


@pytest.fixture
def authority(user):
    """A certificate that is its own authority, its key, and a server's context that uses both."""
    user.env["npm_config_globalconfig"] = user.folder / "none"  # This machine's may name a cafile.
    certificate, key = user.folder / "cert.pem", user.folder / "key.pem"
    names = "subjectAltName=IP:127.0.0.1,DNS:osv.example"
    words = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext".split()
    user.run(*words, names, "-keyout", key, "-out", certificate)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return certificate, key, context


def approved_project(user, registry):
    user.configure_npm(f"registry={registry.url}/", "audit=false", "fetch-retries=0", "update-notifier=false")
    user.write({"package.json": {"dependencies": {"a": "1"}, "allowScripts": {"a@1.0.0": True}}})
    return registry.publish("a", scripts={"postinstall": "touch ran"})


def test_a_projects_ca_overrules_the_users_cafile(user, authority):
    certificate, _, context = authority
    with Registry(tls=context) as registry:
        approved_project(user, registry)
        user.configure_npm("cafile=/etc/ssl/certs/ca-certificates.crt")
        user.write({".npmrc": f"ca[]={json.dumps(certificate.read_text())}\n"})
        user.run(*ENFORCE, "install")
    assert (user.cwd / "node_modules/a/ran").exists()


@pytest.mark.parametrize("form", ["cafile", "ca", "variable", "certfile", "cert"])
def test_a_registry_with_certificates_of_its_own(user, authority, form):
    certificate, key, context = authority
    if form.startswith("cert"):
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(certificate)
    with Registry(tls=context) as registry:
        approved_project(user, registry)
        place, pem = registry.url.removeprefix("https:"), json.dumps(certificate.read_text())
        user.env["NODE_EXTRA_CA_CERTS"] = certificate if form not in ("cafile", "ca") else None
        user.configure_npm(
            *{
                "cafile": [f"cafile={certificate}"],
                "ca": [f"ca[]={pem}"],
                "variable": [],
                "certfile": [f"{place}/:certfile={certificate}", f"{place}/:keyfile={key}"],
                "cert": [f"cert={pem}", f"key={json.dumps(key.read_text())}"],
            }[form]
        )
        user.run(*ENFORCE, "install")
    assert (user.cwd / "node_modules/a/ran").exists()


@pytest.mark.parametrize("key", ["//localhost:{port}/", "//localhost:{port}"])
def test_a_token_is_matched_as_npm_matches_it(user, key):
    with Registry(token="decoy") as registry:
        registry.url = f"http://LocalHost:{registry.port}"
        approved_project(user, registry)
        user.configure_npm(key.format(port=registry.port) + ":_authToken=decoy")
        user.run(*ENFORCE, "install")
    assert (user.cwd / "node_modules/a/ran").exists()


def test_a_registry_that_tells_only_a_weaker_hash(user, registry):
    files = approved_project(user, registry)
    user.run("npm", "install", "--ignore-scripts")
    del files["integrity"]
    files["shasum"] = hashlib.sha1(registry.files["/a/-/a-1.0.0.tgz"]).hexdigest()
    registry.packuments["a"]["readme"] = "cut in an emoji: \ud83d"
    user.run(*ENFORCE, "ci")
    lock = user.read("package-lock.json")
    lock["packages"]["node_modules/a"]["integrity"] = registry.publish("other")["integrity"]
    user.write({"package-lock.json": lock})
    user.run(*ENFORCE, "ci", status=77)


@pytest.mark.parametrize("form", ["cafile", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "CURL_CA_BUNDLE", "proxy"])
def test_osv_is_reached_by_the_users_settings_and_not_the_projects(user, authority, form):
    certificate, _, context = authority
    user.write(project({"a": locked("a")}))
    with Osv(tls=context) as osv, UpstreamProxy(osv.port) as proxy:
        osv.add(advisory("MAL-1", "a", "1.0.0"))
        user.env.update(CRUFT_OSV_FIXTURE=None, CRUFT_OSV_URL=osv.url, CRUFT_OSV_EXPORT_URL=f"{osv.url}/export")
        lines = [f"cafile={certificate}", *([f"https-proxy=http://127.0.0.1:{proxy.port}"] if form == "proxy" else [])]
        with open(user.cwd / ".npmrc", "a") as settings:
            settings.write("\n".join([*lines, "strict-ssl=false"]))
        user.run("cruft-trust", "--enforce", status=69)
        assert proxy.heads == []
        if form.isupper():
            user.env[form] = certificate
        else:
            user.configure_npm(*lines)
        user.run("cruft-trust", "--enforce", status=77)
        user.run("cruft-trust", "db", "update")
        assert bool(proxy.heads) == (form == "proxy")


def test_a_slow_batch_is_waited_for(user, osv):
    user.write(project({"a": locked("a")}))
    osv.intercept = lambda request: time.sleep(11)
    assert user.json("cruft-trust", "--enforce")["verdict"] == "clean"
