"""Windows refused to load a file that is sound.

Error 5 is a permission or another program's lock, 225 an antivirus verdict, and 4551, 1260 and 577 an App Control
policy such as Smart App Control, which blocks unsigned code that it does not know. Nothing in the file's contents
predicts these.

What to do: Check the file's permissions and Windows Security's protection history. Install the package again from its
official source; on a managed machine, ask the administrator to allow it.
"""
