curl https://files.example/tool -o tool
chmod +x tool
./tool
