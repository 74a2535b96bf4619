"""Folders, zips and course systems' downloads, as staff get them."""

import io
import zipfile

from grader.arrays import to_npy

DATE = (2026, 3, 2, 12, 0, 0)
MIRA = ("Mira Quill", "0042", "mquill@example.edu")
OMAR = ("Omar Reyes", "24080110", "oreyes@example.edu")
TESS = ("Tess Vance", "0077", "tvance@example.edu")
WREN = ("Wren Adler", "0091", "wadler@example.edu")


def as_bytes(content):
    return content if isinstance(content, bytes) else to_npy(content)


def zip_bytes(files, date=DATE):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name, date), as_bytes(content))
    return buffer.getvalue()


def write(path, files, date=DATE):
    """A zip if the path ends in .zip, and otherwise a folder."""
    if path.suffix == ".zip":
        path.write_bytes(zip_bytes(files, date))
        return path
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(as_bytes(content))
    return path


def gradescope(*submissions):
    """Each submission is (id, day of March 2026, people, files)."""
    files, lines = {}, ["---"]
    for number, day, people, own in submissions:
        lines += [f"submission_{number}:", "  :submitters:"]
        for name, sid, email in people:
            lines += [f"  - :name: {name}", f"    :sid: '{sid}'", f"    :email: {email}"]
        lines += [f"  :created_at: 2026-03-{day:02} 21:15:09.123456000 Z", "  :score: 0.0"]
        lines += [
            "  :results: !ruby/hash:ActiveSupport::HashWithIndifferentAccess",
            "    tests: []",
        ]
        files |= {f"submission_{number}/{name}": content for name, content in own.items()}
    files["submission_metadata.yml"] = "\n".join(lines).encode()
    return {f"assignment_55_export/{name}": content for name, content in files.items()}


def roster(path, *people):
    path.write_text("\n".join(["Name,SID,Email", *(",".join(each) for each in people)]))
    return path
