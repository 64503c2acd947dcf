from buildcheck.formats.python.values import GAP as GAP
