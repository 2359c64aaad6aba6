libchecksum.so: checksum.c checksum.map include/checksum.h
	$(CC) -shared -fPIC -Iinclude -Wl,--version-script=checksum.map checksum.c -o $@
