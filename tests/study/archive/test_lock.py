import json
from importlib import metadata

from hodgerank.study.archive.lock import Package, current_lock, lock_of
from hodgerank.study.archive.reproduce import compare_environments

ADDRESS = "https://ann:hunter2@registry.invalid/t/token"


def install_with_conda(prefix, name, depends=(), files=()):
    (prefix / "conda-meta").mkdir(exist_ok=True)
    record = {
        "name": name,
        "version": "1.0",
        "build": "h0_0",
        "sha256": "ab" * 32,
        "depends": depends,
        "files": files,
    }
    record |= {
        "url": f"{ADDRESS}/{name}.conda",
        "channel": ADDRESS,
        "extracted_package_dir": "/home/ann/pkgs",
    }
    (prefix / "conda-meta" / f"{name}-1.0-h0_0.json").write_text(json.dumps(record))


def distribution(prefix, name, module_hash="AAA", script_hash="BBB"):
    folder = prefix / "site-packages" / f"{name}-1.0.dist-info"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\nHome-page: {ADDRESS}\n")
    (folder / "WHEEL").write_text("Tag: py3-none-any\n")
    (folder / "direct_url.json").write_text(json.dumps({"url": f"{ADDRESS}/{name}.whl"}))
    (folder / "RECORD").write_text(
        f"{name}.py,sha256={module_hash},0\n../{name},sha256={script_hash},0\n"
    )
    (folder.parent / f"{name}.py").touch()
    (prefix / name).touch()
    return metadata.Distribution.at(folder)


def test_the_lock_has_what_is_needed_and_no_address(tmp_path):
    install_with_conda(tmp_path, "python")
    install_with_conda(
        tmp_path,
        "plots-base",
        ["libpng >=1", "__glibc"],
        ["site-packages/Plots-1.0.dist-info/RECORD"],
    )
    install_with_conda(tmp_path, "libpng")
    install_with_conda(tmp_path, "anns-own-tool")
    lock = lock_of(tmp_path, [distribution(tmp_path, "plots"), distribution(tmp_path, "flows")])

    assert lock.files()["conda.txt"] == "libpng=1.0=h0_0\nplots-base=1.0=h0_0\npython=1.0=h0_0\n"
    assert lock.files()["pip.txt"] == "flows==1.0\n"
    assert (lock.conda[0].sha256, lock.pip[0].build) == ("ab" * 32, "py3-none-any")
    for private in ("ann", "hunter2", "registry", "token", str(tmp_path)):
        assert private not in lock.model_dump_json()


def test_the_lock_does_not_name_the_builders_processor(tmp_path):
    install_with_conda(tmp_path, "python", ["libamd"])
    install_with_conda(tmp_path, "libamd", ["_x86_64-microarch-level >=3"])
    install_with_conda(tmp_path, "_x86_64-microarch-level", ["__archspec 1.* x86_64_v4"])
    lock = lock_of(tmp_path, [])
    assert [package.name for package in lock.conda] == ["libamd", "python"]

    processor = Package(name="_x86_64-microarch-level", version="4", build="3_x86_64_v4", sha256="")
    earlier_release = lock.model_copy(update={"conda": [processor, *lock.conda]})
    assert compare_environments(earlier_release, lock).verdict == "matches"


def test_a_wheels_checksum_follows_its_code_and_not_its_place(tmp_path):
    def lock(**hashes):
        return lock_of(tmp_path, [distribution(tmp_path, "flows", **hashes)])

    assert compare_environments(lock(), lock(script_hash="CCC")).verdict == "matches"
    assert compare_environments(lock(), lock(module_hash="CCC")) == (
        "environment",
        "differs",
        "not as locked: flows",
    )


def test_this_environments_lock_follows_requirements_and_leaves_out_the_test_tools():
    lock = current_lock()
    versions = {package.name: package.version for package in (*lock.conda, *lock.pip)}
    for name in ("numpy", "llvmlite", "snakemake-interface-common"):
        assert versions[name] == metadata.version(name)
    assert not {"hodgerank", "pytest", "hypothesis"} & versions.keys()
