#include <lever/lever.h>

#include <stdexcept>
#include <string>

namespace app
{
struct Global {
	Global() noexcept
	{
		LEVER_FUNCTION();
	}
	~Global()
	{
		LEVER_FUNCTION();
	}
} global;

void overloaded(int)
{
	LEVER_FUNCTION();
}

void overloaded(double)
{
	LEVER_FUNCTION();
}

void thrower()
{
	LEVER_ZONE("thrower");
	LEVER_ZONE_DYNAMIC((std::string("thrower ") + std::to_string(2)).c_str());
	throw std::runtime_error("out");
}
} // namespace app

int main()
{
	LEVER_ZONE("main");
	app::overloaded(1);
	app::overloaded(1.0);
	try {
		app::thrower();
	} catch (const std::exception &) {
		LEVER_ZONE("catcher");
	}
}
