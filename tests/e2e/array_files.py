"""Writes array files as other programs do."""

import json
import struct

import h5py
import numpy as np
import scipy.io
import soundfile
import tifffile


def save_hdf5(path, array, **options):
    with h5py.File(path, "w") as file:
        file.create_dataset("scan/fringes", data=array, **options)
        file["exposure"] = 0.25
        file["operator"] = "somebody"


def save_mat(path, array, **options):
    """MATLAB's axes run the other way."""
    scipy.io.savemat(path, {"note": "text", "fringes": array.T, "rate": 1e5}, **options)


def save_mat_73(path, array, **others):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in {"fringes": array, **others}.items():
            kind = {"float64": "double", "float32": "single"}.get(values.real.dtype.name)
            if np.iscomplexobj(values):
                values = np.rec.fromarrays([values.real, values.imag], names="real,imag")
            dataset = file.create_dataset(name, data=values, compression="gzip")
            dataset.attrs["MATLAB_class"] = np.bytes_(kind or values.dtype.name)
        file["note"] = np.array([[ord(letter)] for letter in "text"], "u2")
        file["note"].attrs["MATLAB_class"] = np.bytes_("char")
        file["#refs#/a"] = np.ones((3, 3))
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def save_tiff(path, array, **options):
    tifffile.imwrite(path, array, photometric="minisblack", **options)


def save_imagej(path, array):
    """ImageJ's own stack: big-endian, with one directory, and the pages' pixels in one piece."""
    pages, rows, columns = array.shape
    text = f"ImageJ=1.54f\nimages={pages}\nslices={pages}\n\0".encode()
    tags = {256: columns, 257: rows, 258: 16, 262: 1, 270: 128, 273: 256, 277: 1, 278: rows}
    tags[279] = 2 * rows * columns
    entries = b"".join(
        struct.pack(">HHII", tag, *((2, len(text)) if tag == 270 else (4, 1)), value)
        for tag, value in tags.items()
    )
    start = struct.pack(">2sHIH", b"MM", 42, 8, len(tags)) + entries + bytes(4)
    path.write_bytes(start.ljust(128) + text.ljust(128) + array.astype(">u2").tobytes())


def save_wav(path, codes, subtype="PCM_16", **options):
    """`codes` are samples x channels, as the file is to hold them."""
    if subtype.startswith("PCM"):
        bits = int(subtype[4:].lstrip("U"))
        codes = (codes.astype("i4") - (128 if bits == 8 else 0)) << (32 - bits)
    soundfile.write(path, codes, 48000, subtype, **options)


def save_sigmf(path, data, datatype, captures=({},), **keys):
    keys = {f"core:{name}": value for name, value in {"datatype": datatype, **keys}.items()}
    meta = {"global": keys, "captures": captures, "annotations": [{"core:sample_start": 0}]}
    path.with_suffix(".sigmf-meta").write_text(json.dumps(meta))
    path.with_suffix(".sigmf-data").write_bytes(data)
