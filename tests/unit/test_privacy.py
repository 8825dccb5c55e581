"""What counts as private. Every credential here is made up, and is joined from parts so that scanners pass it by."""

import pytest

from popup_protocol.privacy import MASK, is_credential_file, mask, mask_data

CREDENTIAL_FILES = """
    .env .env.local .env.production .env-prod .ENV prod.env config/app.env.local .envrc .flaskenv .dev.vars
    .env.bak .env~
    terraform.tfstate terraform.tfstate.backup prod.tfvars x.auto.tfvars.json .terraformrc .terraform/environment
    /home/a/.aws/credentials /home/a/.aws/config /home/a/.aws/sso/cache/1.json /home/a/.aws C:\\Users\\a\\.ssh\\config
    .kube/config kubeconfig kubeconfig.yaml .docker/config.json .dockercfg .config/gh/hosts.yml .config/gcloud/x.db
    .azure/msal_token_cache.json .gnupg/x .netrc _netrc .npmrc .yarnrc.yml .pypirc .pgpass .my.cnf .s3cfg .boto
    .git-credentials .git/config .htpasswd .vault-token .vault_pass .bash_history .psql_history .cargo/credentials.toml
    id_rsa id_ed25519_work deploy_rsa server.pem tls.key a.p12 a.pfx AuthKey_1.p8 a.ppk release.jks a.keystore a.kdbx
    credentials credentials.json .credentials.json credentials.yml.enc secrets.yaml secrets.prod.yml .secrets
    db-secret.yaml client_secret_123.apps.json service-account.json app-firebase-adminsdk-x1.json token.json auth.json
    secrets/db.txt /run/secrets/db config/master.key config/database.yml wp-config.php local.settings.json passwords.txt
    .m2/settings.xml .gradle/gradle.properties .codex/auth.json .claude.json office.ovpn /etc/shadow .env. api_key.txt
"""
ORDINARY_FILES = """
    README.md main.py .env.example .env.sample prod.env.template secrets.example.yaml id_rsa.pub .gitignore
    environment.yml env.py src/env.ts vite.env.d.ts secrets.py secrets/manager.go credentials/store.ts token.py
    tokenizer.json keyboard.json keys.py main.tf package.json docs/secrets.md config.json settings.xml monkey.json
    /private/tmp/project/a.txt /home/a/secrets/project/a.txt .github/workflows/ci.yml history.py . /
"""


@pytest.mark.parametrize("path", CREDENTIAL_FILES.split())
def test_a_usual_credential_file_is_recognised(path):
    assert is_credential_file(path)


@pytest.mark.parametrize("path", ORDINARY_FILES.split())
def test_source_code_and_templates_are_not_credential_files(path):
    assert not is_credential_file(path)


RANDOM = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
# `§` marks where the credential stands.
PLACES = [
    "curl -H 'Authorization: Bearer §' https://example.com",
    'curl -H "authorization: Basic §" x',
    '{"Authorization": "token §"}',
    "curl -H 'X-Api-Key: §' x",
    "curl -u admin:§ https://example.com",
    "PGPASSWORD=§ psql -h db",
    "export AWS_SECRET_ACCESS_KEY='§'",
    '$env:GITHUB_TOKEN = "§"',
    "+DB_PASS=§\n DEBUG=0",
    "STRIPE_KEY=§",
    "SECRET_KEY_BASE=§",
    "MYSQL_PWD=§ mysql",
    "postgres://app:§@db:5432/app",
    "redis://:§@cache",
    "https://example.com/x?access_token=§",
    "mysql -u root -p§ shop",
    "sshpass -p '§' ssh host",
    "docker login -u me -p § registry",
    "redis-cli -h cache -a § ping",
    "deploy --password § --force",
    "deploy --api-key=§ --force",
    "aws configure set aws_secret_access_key §",
    "machine example.com login me password §",
    "ALTER USER app WITH PASSWORD '§';",
    "  password: §\n  user: app",
    "password = §",
    'password: str = "§"',
    'config["apiKey"] = "§"',
    '{"client_secret": "§", "id": 1}',
    '{"command": "login {\\"password\\": \\"§\\"}"}',
    "//registry.example/:_authToken=§",
    "<password>§</password>",
    "数据库的password=§",
    "数据库密码：§，请保管好",
    "ENV API_KEY §",
    "DB_PASSWORD_READONLY=§",
    "TOKEN=§; rm -rf build",
    "TOKEN=§&&rm -rf build",
    "Server=db;Password=§;Uid=app",
    "https://example.com/x?token=§&page=2",
    "spring.datasource.password = §",
]


@pytest.mark.parametrize("secret", ["hunter2", "correcthorse", "p@ss.w0rd!", RANDOM])
@pytest.mark.parametrize("place", PLACES)
def test_a_credential_is_masked_and_the_rest_stays(place, secret):
    masked = mask(place.replace("§", secret))
    assert masked == place.replace("§", MASK)
    assert mask(masked) == masked


@pytest.mark.parametrize(
    "token",
    [
        *(prefix + RANDOM for prefix in ("ghp_", "github_pat_", "sk-", "sk-ant-api03-", "sk_live_", "xoxb-", "glpat-")),
        *(prefix + RANDOM for prefix in ("AIza", "hf_", "npm_", "ya29.", "tskey-auth-")),
        "AKIA" + "ABCDEFGH23456722",
        ".".join(["eyJ" + RANDOM, "eyJ" + RANDOM, RANDOM]),
    ],
)
def test_a_token_with_a_known_prefix_is_masked_anywhere(token):
    assert mask(f"Use {token} here, 或者{token}。") == f"Use {MASK} here, 或者{MASK}。"


@pytest.mark.parametrize("sign", ["", "+", "-"])
def test_a_private_key_is_masked_line_by_line(sign):
    begin, end = (f"-----{word} OPENSSH PRIVATE KEY-----" for word in ("BEGIN", "END"))
    lines = [begin, RANDOM * 2, "Zm9v==", end, "after"]
    masked = mask("\n".join(sign + line for line in lines))
    assert masked.split("\n") == [sign + line for line in (begin, MASK, MASK, end, "after")]
    assert RANDOM not in mask(f"{begin}\n{RANDOM}")


@pytest.mark.parametrize(
    "text",
    [
        "git push origin main && mkdir -p build && ssh -p 2222 host",
        'PGPASSWORD=$DB_PASSWORD psql; TOKEN=$(cat file); curl -H "Authorization: Bearer ${TOKEN}"',
        "def log_in(password: str, token: str | None = None) -> None:",
        "token = self.next_token()\npassword = os.environ['X']\nconnect(password=password, api_key=settings.key)",
        "max_tokens=4096 key=value sort_key = name PWD=/home/a bypass=1 TOKEN_FILE=/run/x password_length = 12",
        "if token == 'abc': pass",
        "auth: httpx.Auth | None = None\nself._token = token\nkwargs['auth'] = auth\ntoken: The one to revoke.",
        'META_KEY = "io.example/id"\nBYTES_IN_TOKEN = 3\ncredentials = f"{name}:{word}"\nif not token:  # expired',
        'headers["Authorization"] = self._build_auth_header()\nfrom m import PendingAuthorization, RegisteredClient',
        "https://example.com:8080/a@b and git@example.com:me/repo.git",
        "The token is `None` when **password:** is empty, and the secret is `settings.SECRET_KEY`.",
        "The bearer of this token needs a password.",
        "task-list-with-a-very-long-name-2 sk-learn commit 956a6f9e0c2b4d7f8a1b3c5d7e9f0a2b4c6d8e0f",
        "docker run -u 1000:1000 image; mysql -P3306 -p shop",
    ],
)
def test_text_without_credentials_is_unchanged(text):
    assert mask(text) == text


@pytest.mark.parametrize("secret", ["!Xy12ab", "john.doe", "$ecret1!", "pa/ss", "ab\\cd", "a;b&c", "<ab1", "#x1y2"])
@pytest.mark.parametrize("place", ["DB_PASSWORD=§", "password: §", "postgres://app:§@db/shop"])
def test_a_password_with_signs_in_it_is_masked_whole(place, secret):
    assert mask(place.replace("§", secret)) == place.replace("§", MASK)


@pytest.mark.parametrize(
    "place",
    [
        "I set the **password**: `§`.",
        "**Password:** §",
        "- **API key**: `§`",
        "| `DB_PASSWORD` | § |",
        "The admin password is `§` for now",
        "Access key: §",
    ],
)
def test_a_credential_in_an_agents_markdown_is_masked(place):
    masked = mask(place.replace("§", "Zq9hunter22"))
    assert masked == mask(masked) == place.replace("§", MASK)


@pytest.mark.parametrize(("filler", "window"), [("a line\n", 2000), ("word ", 3000)])
def test_a_credential_is_masked_wherever_a_search_window_ends(filler, window):
    text = f" machine db login me\npassword § and PGPASSWORD=§ and ghp_{RANDOM} "
    for length in range(window - 120, window + 10):
        before, after = (filler * window)[:length], filler * 200
        masked = mask(before + text.replace("§", "Zq9hunter22") + after)
        assert masked == before + text.replace("§", MASK).replace(f"ghp_{RANDOM}", MASK) + after


def test_data_is_masked_by_its_keys_and_its_texts():
    data = {"password": "a b", "steps": [{"run": "PGPASSWORD=x psql"}], "count": 2, "token": None}
    assert mask_data(data) == {**data, "password": MASK, "steps": [{"run": f"PGPASSWORD={MASK} psql"}]}


@pytest.mark.timeout(30)
@pytest.mark.parametrize(
    "piece",
    [
        "token",
        "token=",
        "token=f(",
        'key="',
        "://a:",
        "sk-",
        "eyJ",
        "mysql ",
        "--a-",
        "<token>",
        "a.",
        " ",
        "://a:/",
        "password:`",
        "token is 1",
    ],
)
def test_repetitive_text_does_not_take_quadratic_time(piece):
    """At this size a quadratic pattern would need minutes."""
    text = piece * (150_000 // len(piece))
    assert mask(f"{text}\nPGPASSWORD=x").endswith(f"PGPASSWORD={MASK}")
    assert is_credential_file(f"{text}/.env")
