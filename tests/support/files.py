"""Files as other programs write them."""

import io
import zipfile

import xlsxwriter


def written(save, *arguments, **options):
    """The bytes that a function such as np.savetxt or DataFrame.to_csv writes to a file."""
    file = io.BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def workbook(**sheets):
    """Each sheet is a list of rows, or a dict of cells by their address."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            if isinstance(rows, dict):
                for address, value in rows.items():
                    sheet.write(address, value)
            else:
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
    return file.getvalue()


def npy_with_header(header, data=b""):
    return b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode() + data
