"""Regenerates the event logs in this folder by running real Spark.

    python3 generate.py SPARK_3_5_HOME SPARK_4_HOME [FIXTURE...]

Spark runs from a copy under /tmp/spark with a bare environment, so that no log records a path,
host or user of the machine that made it.
"""

import getpass
import gzip
import re
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = Path("/tmp/spark")

JDBC_CATALOG = "org.apache.spark.sql.execution.datasources.v2.jdbc.JDBCTableCatalog"
CATALOGS = {
    "spark.sql.catalogImplementation": "hive",
    "spark.sql.catalog.derby": JDBC_CATALOG,
    "spark.sql.catalog.derby.url": "jdbc:derby:memory:db;create=true",
}
SCRIPT = (
    "SET a=1; CREATE TABLE t (id BIGINT) USING parquet; INSERT INTO t SELECT * FROM range(3);"
    "INSERT OVERWRITE t SELECT id FROM range(3) GROUP BY id % 2, id; SHOW TABLES; SELECT * FROM t;"
    "SELECT * FROM missing"
)


@dataclass
class Fixture:
    spark: str
    job: str
    conf: dict[str, str] = field(default_factory=dict)


def single_file(codec: str) -> dict[str, str]:
    return {
        "spark.eventLog.rolling.enabled": "false",
        "spark.eventLog.compress": "true",
        "spark.eventLog.compression.codec": codec,
    }


FIXTURES = {
    "effects-3.5": Fixture("3.5", "effects", CATALOGS),
    "effects-4": Fixture("4", "effects", CATALOGS),
    "shapes-3.5": Fixture("3.5", "shapes"),
    "shapes-4": Fixture("4", "shapes"),
    "script-3.5": Fixture("3.5", "spark-sql"),
    "script-4": Fixture("4", "spark-sql"),
    "snappy": Fixture("4", "small", single_file("snappy")),
    "lzf": Fixture("3.5", "small", single_file("lzf")),
    "lz4": Fixture("4", "small", single_file("lz4")),
    "fail": Fixture("4", "fail"),
    "recover": Fixture("3.5", "recover"),
    "cancel": Fixture("4", "cancel"),
    "out-of-memory": Fixture("4", "out_of_memory"),
    "killed": Fixture("4", "killed"),
    "stream": Fixture("4", "stream"),
    "dstream": Fixture("3.5", "dstream"),
}


def run(fixture: Fixture) -> Path:
    """Runs the fixture's job in an empty folder and returns its log."""
    for name in ["run", "out", "logs"]:
        shutil.rmtree(ROOT / name, ignore_errors=True)
        (ROOT / name).mkdir()
    home = ROOT / fixture.spark
    conf = {
        "spark.master": "local[2]",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": str(ROOT / "logs"),
        "spark.driver.extraJavaOptions": f"-Duser.name=spark -Duser.home={ROOT} "
        "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        **fixture.conf,
    }
    options = [word for key, value in conf.items() for word in ["--conf", f"{key}={value}"]]
    if fixture.job == "spark-sql":
        command = [str(home / "bin/spark-sql"), *options, "-e", SCRIPT]
    else:
        command = [
            str(home / "bin/spark-submit"),
            *options,
            str(ROOT / "jobs.py"),
            fixture.job,
        ]
    environment = {
        "PATH": "/usr/local/bin:/usr/bin:/bin",
        "HOME": str(ROOT),
        "SPARK_HOME": str(home),
        "SPARK_USER": "spark",
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "localhost",
    }
    with (ROOT / "output.txt").open("w") as output:
        # Several jobs fail on purpose.
        result = subprocess.run(
            command,
            cwd=ROOT / "run",
            env=environment,
            stdout=output,
            stderr=output,
            check=False,
        )
    print(f"{fixture.job} on Spark {fixture.spark}: exit {result.returncode}", flush=True)
    (log,) = (ROOT / "logs").glob("[!.]*")
    return log


def keep(log: Path, folder: Path) -> None:
    """Copies the log into folder, shrinking what Spark compressed poorly or not at all."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if log.is_dir():
        shutil.copytree(log, folder / log.name, ignore=shutil.ignore_patterns(".*"))
        for part in (folder / log.name).glob("events_*"):
            text = subprocess.run(["zstd", "-dc", part], capture_output=True, check=False).stdout
            check_clean(text)
            if part.stat().st_size > 200_000:
                part.write_bytes(subprocess.check_output(["zstd", "-19"], input=text))
    elif log.suffix:
        shutil.copyfile(log, folder / log.name)
    else:
        check_clean(log.read_bytes())
        (folder / f"{log.name}.gz").write_bytes(gzip.compress(log.read_bytes(), mtime=0))


def check_clean(text: bytes) -> None:
    host = re.escape(socket.gethostname())
    private = [
        f"{Path.home()}/",
        str(HERE),
        rf'[":/]{host}[":/]',
        f':"{getpass.getuser()}"',
    ]
    if found := re.search("|".join(private).encode(), text):
        sys.exit(f"the log mentions {found[0]!r}")


def main() -> None:
    ROOT.mkdir(exist_ok=True)
    for name, home in zip(["3.5", "4"], sys.argv[1:3], strict=True):
        if not (ROOT / name).exists():
            shutil.copytree(home, ROOT / name)
    shutil.copy(HERE / "jobs.py", ROOT)
    for name in sys.argv[3:] or FIXTURES:
        keep(run(FIXTURES[name]), HERE / "logs" / name)
        shutil.copy(ROOT / "output.txt", ROOT / f"{name}.txt")


if __name__ == "__main__":
    main()
