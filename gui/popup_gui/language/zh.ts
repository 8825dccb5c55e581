<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="zh_CN" sourcelanguage="en">
<context>
<name>popup</name>
<message><source>(secret)</source><translation>（机密）</translation></message>
<message><source>(skipped)</source><translation>（已跳过）</translation></message>
<message><source>1 file</source><translation>1 个文件</translation></message>
<message><source>1 line</source><translation>1 行</translation></message>
<message><source>1 match</source><translation>1 处匹配</translation></message>
<message><source>A file or folder</source><translation>文件或文件夹</translation></message>
<message><source>a large result</source><translation>结果较大</translation></message>
<message><source>A local server needs none</source><translation>本地服务器无需密钥</translation></message>
<message><source>A number from {least} to {most}</source><translation>{least} 到 {most} 之间的数字</translation></message>
<message><source>A number, {least} or more</source><translation>数字，不小于 {least}</translation></message>
<message><source>A number, {most} or less</source><translation>数字，不大于 {most}</translation></message>
<message><source>A path on {machine}</source><translation>{machine} 上的路径</translation></message>
<message><source>A remark for the agent</source><translation>给智能体的备注</translation></message>
<message><source>A secret</source><translation>机密</translation></message>
<message><source>A server could not start, so its tools are missing.</source><translation>有一个服务器无法启动，它的工具暂不可用。</translation></message>
<message><source>A server needs a name of its own, and a command whose quotes are closed.</source><translation>服务器需要一个不重复的名称，以及一条引号完整的命令。</translation></message>
<message><source>Access to {what}</source><translation>访问 {what}</translation></message>
<message><source>Add</source><translation>添加</translation></message>
<message><source>Add a note</source><translation>添加备注</translation></message>
<message><source>Address</source><translation>地址</translation></message>
<message><source>All hosts</source><translation>全部客户端</translation></message>
<message><source>All keys</source><translation>全部按键</translation></message>
<message><source>all keys</source><translation>全部按键</translation></message>
<message><source>All outcomes</source><translation>全部结果</translation></message>
<message><source>All projects</source><translation>全部项目</translation></message>
<message><source>Allow once</source><translation>允许一次</translation></message>
<message><source>Allowed</source><translation>已允许</translation></message>
<message><source>Always allow</source><translation>始终允许</translation></message>
<message><source>An agent is still waiting for your answer.</source><translation>仍有智能体在等待你的回答。</translation></message>
<message><source>An agent is waiting for your answer.</source><translation>有智能体在等待你的回答。</translation></message>
<message><source>Animations</source><translation>动画效果</translation></message>
<message><source>Answer in the terminal</source><translation>在终端里回答</translation></message>
<message><source>Answer in the terminal?</source><translation>改在终端里回答？</translation></message>
<message><source>answer in your own words</source><translation>用自己的话回答</translation></message>
<message><source>Answered</source><translation>已回答</translation></message>
<message><source>Answering</source><translation>回答</translation></message>
<message><source>Any OpenAI-compatible service, or a local server</source><translation>任何兼容的模型服务，或本地服务器</translation></message>
<message><source>Anything else the agent should know?</source><translation>还有什么要告诉智能体的吗？</translation></message>
<message><source>Appearance</source><translation>外观</translation></message>
<message><source>Approve</source><translation>批准</translation></message>
<message><source>Approved</source><translation>已批准</translation></message>
<message><source>ask</source><translation>提问</translation></message>
<message><source>Ask about this request…</source><translation>就这个请求提问…</translation></message>
<message><source>Ask before you answer</source><translation>先问清楚，再回答</translation></message>
<message><source>Asked by the subagent {name}</source><translation>由子智能体 {name} 发起</translation></message>
<message><source>Assistant</source><translation>助手</translation></message>
<message><source>attach a picture or files</source><translation>附加图片或文件</translation></message>
<message><source>Back</source><translation>上一步</translation></message>
<message><source>back to the request</source><translation>回到请求</translation></message>
<message><source>bring the window back</source><translation>唤回窗口</translation></message>
<message><source>Cancel</source><translation>取消</translation></message>
<message><source>Cancel request</source><translation>取消请求</translation></message>
<message><source>Cancel them and quit</source><translation>取消请求并退出</translation></message>
<message><source>Cancel without answering?</source><translation>不回答就取消？</translation></message>
<message><source>Cancelled</source><translation>已取消</translation></message>
<message><source>Change these files?</source><translation>修改这些文件？</translation></message>
<message><source>Change this file?</source><translation>修改这个文件？</translation></message>
<message><source>Changes</source><translation>改动</translation></message>
<message><source>Changes are not saved until this is mended. {problem}</source><translation>修复以下问题之前，更改不会保存。{problem}</translation></message>
<message><source>Changes requested</source><translation>已要求修改</translation></message>
<message><source>Choose a file</source><translation>选择文件</translation></message>
<message><source>Choose a folder</source><translation>选择文件夹</translation></message>
<message><source>Choose any</source><translation>可多选</translation></message>
<message><source>Choose one</source><translation>单选</translation></message>
<message><source>Clear</source><translation>清空</translation></message>
<message><source>Clear the whole history?</source><translation>清空全部历史记录？</translation></message>
<message><source>Clear what is unread</source><translation>清除未读</translation></message>
<message><source>clear what is unread</source><translation>清除未读</translation></message>
<message><source>Clear…</source><translation>清空…</translation></message>
<message><source>Click here for the history and the settings.</source><translation>点击此处查看历史记录和设置。</translation></message>
<message><source>Click to turn it off.</source><translation>点击即可关闭。</translation></message>
<message><source>Click, or press {key} to answer.</source><translation>点击窗口，或按 {key} 来回答。</translation></message>
<message><source>Click, or run {key} to answer.</source><translation>点击窗口，或运行 {key} 来回答。</translation></message>
<message><source>Close</source><translation>关闭</translation></message>
<message><source>Close the assistant</source><translation>收起助手</translation></message>
<message><source>Close the list</source><translation>关闭列表</translation></message>
<message><source>Command</source><translation>命令</translation></message>
<message><source>Comment</source><translation>评论</translation></message>
<message><source>Confirm</source><translation>确认</translation></message>
<message><source>Confirmed</source><translation>已确认</translation></message>
<message><source>Confirmed, approved or allowed</source><translation>已确认、批准或允许</translation></message>
<message><source>Copied</source><translation>已复制</translation></message>
<message><source>Copy</source><translation>复制</translation></message>
<message><source>Copy all</source><translation>全部复制</translation></message>
<message><source>Copy answer</source><translation>复制回答</translation></message>
<message><source>Create this file?</source><translation>创建这个文件？</translation></message>
<message><source>Ctrl or Alt, and a letter</source><translation>Ctrl 或 Alt 加一个字母</translation></message>
<message><source>Current step</source><translation>当前步骤</translation></message>
<message><source>Cut</source><translation>剪切</translation></message>
<message><source>Dark</source><translation>深色</translation></message>
<message><source>Days to keep it (0: always)</source><translation>保留天数（0：永久）</translation></message>
<message><source>Declined</source><translation>已拒绝</translation></message>
<message><source>Declined, denied or sent back</source><translation>已拒绝、禁止或要求修改</translation></message>
<message><source>Delete</source><translation>删除</translation></message>
<message><source>Delete the whole history</source><translation>删除全部历史记录</translation></message>
<message><source>Denied</source><translation>已禁止</translation></message>
<message><source>Deny</source><translation>拒绝</translation></message>
<message><source>Deny, and say what to do instead</source><translation>拒绝，并说明该怎么做</translation></message>
<message><source>Dismiss</source><translation>关闭</translation></message>
<message><source>dismiss a notice</source><translation>移除通知</translation></message>
<message><source>Do not disturb</source><translation>勿扰模式</translation></message>
<message><source>Do not disturb for 2 hours</source><translation>勿扰 2 小时</translation></message>
<message><source>Do not disturb for 30 minutes</source><translation>勿扰 30 分钟</translation></message>
<message><source>Do not disturb until {time}</source><translation>勿扰至 {time}</translation></message>
<message><source>Enlarge</source><translation>放大</translation></message>
<message><source>Enlarge {name}</source><translation>放大 {name}</translation></message>
<message><source>Every entry is deleted, whatever the search and the filters show. This cannot be undone.</source><translation>无论当前的搜索和筛选条件如何，所有记录都会被删除，且无法撤销。</translation></message>
<message><source>Every file edit (mode {what})</source><translation>所有文件修改（{what} 模式）</translation></message>
<message><source>Everything, with no more prompts (mode {what})</source><translation>一切操作，不再询问（{what} 模式）</translation></message>
<message><source>Failed</source><translation>失败</translation></message>
<message><source>Fetch this address?</source><translation>访问这个网址？</translation></message>
<message><source>File…</source><translation>文件…</translation></message>
<message><source>Fill in the address and the model first.</source><translation>请先填写地址和模型。</translation></message>
<message><source>Find</source><translation>查找</translation></message>
<message><source>Finished</source><translation>已完成</translation></message>
<message><source>first or last</source><translation>第一项或最后一项</translation></message>
<message><source>Folder…</source><translation>文件夹…</translation></message>
<message><source>General</source><translation>通用</translation></message>
<message><source>git failed</source><translation>git 运行失败</translation></message>
<message><source>git is not installed</source><translation>没有安装 git</translation></message>
<message><source>Go back</source><translation>返回</translation></message>
<message><source>go on</source><translation>继续</translation></message>
<message><source>Go to its terminal</source><translation>前往其终端</translation></message>
<message><source>go to the agent's terminal</source><translation>前往智能体的终端</translation></message>
<message><source>Hide</source><translation>隐藏</translation></message>
<message><source>History</source><translation>历史记录</translation></message>
<message><source>History is off in the settings.</source><translation>历史记录已在设置中关闭。</translation></message>
<message><source>History…</source><translation>历史记录…</translation></message>
<message><source>Host</source><translation>客户端</translation></message>
<message><source>It could not be read</source><translation>无法读取</translation></message>
<message><source>It is a folder</source><translation>它是文件夹</translation></message>
<message><source>It is missing, ignored by git, or may hold credentials</source><translation>它不存在、被 git 忽略，或可能含有凭据</translation></message>
<message><source>It is not UTF-8 text</source><translation>它不是 UTF-8 文本</translation></message>
<message><source>It is outside the project folder</source><translation>它不在项目目录里</translation></message>
<message><source>It must be at least {least}.</source><translation>不能小于 {least}。</translation></message>
<message><source>It must be at most {most}.</source><translation>不能大于 {most}。</translation></message>
<message><source>It needs a model: any OpenAI-compatible service, or a local server, which needs no key.</source><translation>它需要一个模型：任何兼容 OpenAI 的服务，或无需密钥的本地服务器。</translation></message>
<message><source>It reads the asker's project and explains. It can never answer for you.</source><translation>它会查阅提问方的项目并作出解释，但绝不会替你回答。</translation></message>
<message><source>It runs in tmux pane {pane}, and no terminal is attached.</source><translation>它在 tmux 窗格 {pane} 中运行，但没有终端连接到该会话。</translation></message>
<message><source>It runs on {machine}, so its terminal is not known here.</source><translation>它在 {machine} 上运行，本机无法找到它的终端。</translation></message>
<message><source>It starts or ends with a space or a line break, which will be sent too.</source><translation>开头或结尾有空格或换行，它们也会一并发送。</translation></message>
<message><source>Its terminal's window was not found.</source><translation>找不到它的终端窗口。</translation></message>
<message><source>Its tmux pane is selected, but the terminal's window was not found.</source><translation>已选中它的 tmux 窗格，但找不到终端窗口。</translation></message>
<message><source>January February March April May June July August September October November December</source><translation>1月 2月 3月 4月 5月 6月 7月 8月 9月 10月 11月 12月</translation></message>
<message><source>Keep a history</source><translation>保存历史记录</translation></message>
<message><source>Keep it</source><translation>保留</translation></message>
<message><source>Key</source><translation>密钥</translation></message>
<message><source>Key that summons the window</source><translation>唤出窗口的快捷键</translation></message>
<message><source>Keys are locked.</source><translation>按键已锁定。</translation></message>
<message><source>Language</source><translation>语言</translation></message>
<message><source>Light</source><translation>浅色</translation></message>
<message><source>List agents that have finished</source><translation>列出已完成的智能体</translation></message>
<message><source>Markdown or its source</source><translation>切换 Markdown 与源文本</translation></message>
<message><source>Maximise</source><translation>最大化</translation></message>
<message><source>maximise</source><translation>最大化</translation></message>
<message><source>may destroy data</source><translation>可能破坏数据</translation></message>
<message><source>MCP servers with more tools. Each call asks first, except a trusted server's read-only tools.</source><translation>提供更多工具的 MCP 服务器。每次调用都会先询问，受信任服务器的只读工具除外。</translation></message>
<message><source>Menu</source><translation>菜单</translation></message>
<message><source>menu</source><translation>菜单</translation></message>
<message><source>Mode {what}</source><translation>{what} 模式</translation></message>
<message><source>Model</source><translation>模型</translation></message>
<message><source>Monday Tuesday Wednesday Thursday Friday Saturday Sunday</source><translation>星期一 星期二 星期三 星期四 星期五 星期六 星期日</translation></message>
<message><source>Name</source><translation>名称</translation></message>
<message><source>Next</source><translation>下一步</translation></message>
<message><source>next control</source><translation>下一个控件</translation></message>
<message><source>Next match</source><translation>下一处</translation></message>
<message><source>next request; with Shift, the previous</source><translation>下一个请求；加 Shift 为上一个</translation></message>
<message><source>No date</source><translation>日期不明</translation></message>
<message><source>No keychain is available, so the key is in a file that only you can read.</source><translation>没有可用的钥匙串，密钥已存入只有你能读取的文件。</translation></message>
<message><source>No longer awaited</source><translation>已不再等待</translation></message>
<message><source>No matches</source><translation>没有匹配</translation></message>
<message><source>no matches</source><translation>没有匹配</translation></message>
<message><source>No preview</source><translation>没有预览</translation></message>
<message><source>No project</source><translation>无项目</translation></message>
<message><source>Not answered yet</source><translation>尚未回答</translation></message>
<message><source>not marked read-only</source><translation>未标记为只读</translation></message>
<message><source>Note</source><translation>备注</translation></message>
<message><source>Note: {note}</source><translation>备注：{note}</translation></message>
<message><source>Nothing exists at this path yet.</source><translation>此路径尚不存在。</translation></message>
<message><source>Nothing found</source><translation>没有找到记录</translation></message>
<message><source>Nothing is sent until you ask. Then the model gets the request and what it reads.</source><translation>在你提问之前不会发送任何内容。提问后，模型会收到这个请求和它查阅的内容。</translation></message>
<message><source>Nothing is waiting</source><translation>没有等待中的请求</translation></message>
<message><source>Nothing that you wrote here is sent.</source><translation>在这里写的内容不会发送。</translation></message>
<message><source>Notice</source><translation>通知</translation></message>
<message><source>now</source><translation>刚刚</translation></message>
<message><source>Off</source><translation>已关闭</translation></message>
<message><source>Once approved, the agent goes on in the permission mode “{mode}”.</source><translation>批准后，智能体将以“{mode}”权限模式继续。</translation></message>
<message><source>open</source><translation>打开</translation></message>
<message><source>Open</source><translation>打开</translation></message>
<message><source>Optional</source><translation>可不答</translation></message>
<message><source>Optional. Paste or drop a screenshot here.</source><translation>可不填。也可以粘贴或拖入截图。</translation></message>
<message><source>Other</source><translation>其他</translation></message>
<message><source>Outcome</source><translation>结果</translation></message>
<message><source>Outline</source><translation>大纲</translation></message>
<message><source>Paired machine: {name}</source><translation>已配对的机器：{name}</translation></message>
<message><source>Paste</source><translation>粘贴</translation></message>
<message><source>Paste or type it</source><translation>粘贴或输入</translation></message>
<message><source>Permission</source><translation>权限</translation></message>
<message><source>Plan</source><translation>计划</translation></message>
<message><source>Play a sound</source><translation>播放提示音</translation></message>
<message><source>Press the new keys</source><translation>请按下新的快捷键</translation></message>
<message><source>Press the new keys here. Backspace turns it off.</source><translation>在此按下新的快捷键。按退格键可关闭。</translation></message>
<message><source>Preview</source><translation>预览</translation></message>
<message><source>previous control</source><translation>上一个控件</translation></message>
<message><source>previous or next comment</source><translation>上一条或下一条评论</translation></message>
<message><source>previous or next project</source><translation>上一个或下一个项目</translation></message>
<message><source>previous or next section</source><translation>上一节或下一节</translation></message>
<message><source>Progress</source><translation>进度</translation></message>
<message><source>Project</source><translation>项目</translation></message>
<message><source>Question</source><translation>提问</translation></message>
<message><source>Quick replies</source><translation>快捷回复</translation></message>
<message><source>Quick replies, one on each line</source><translation>快捷回复，每行一条</translation></message>
<message><source>Quit</source><translation>退出</translation></message>
<message><source>Quit popup-mcp?</source><translation>退出 popup-mcp？</translation></message>
<message><source>Reading…</source><translation>正在读取…</translation></message>
<message><source>Reason</source><translation>原因</translation></message>
<message><source>Recommended</source><translation>推荐</translation></message>
<message><source>Remind me after minutes (0: never)</source><translation>几分钟后提醒（0：不提醒）</translation></message>
<message><source>Remove the key</source><translation>删除密钥</translation></message>
<message><source>Remove the server</source><translation>移除服务器</translation></message>
<message><source>Remove {name}</source><translation>移除 {name}</translation></message>
<message><source>Request changes</source><translation>要求修改</translation></message>
<message><source>Request changes ({count})</source><translation>要求修改（{count}）</translation></message>
<message><source>Requests and your answers will be listed here.</source><translation>请求和你的回答会显示在这里。</translation></message>
<message><source>Requests still waiting: {count}. Quitting cancels them, and declines every confirmation.</source><translation>还有 {count} 个请求在等待。退出会取消这些请求，并拒绝所有待确认的操作。</translation></message>
<message><source>Review</source><translation>审阅</translation></message>
<message><source>Review your answers</source><translation>检查你的回答</translation></message>
<message><source>Run</source><translation>运行</translation></message>
<message><source>Run this command?</source><translation>运行这条命令？</translation></message>
<message><source>Running…</source><translation>正在运行…</translation></message>
<message><source>says that it only reads</source><translation>自称只读</translation></message>
<message><source>scroll</source><translation>滚动</translation></message>
<message><source>Search</source><translation>搜索</translation></message>
<message><source>Searching…</source><translation>正在搜索…</translation></message>
<message><source>Seconds to undo an answer (0: send at once)</source><translation>可撤回回答的秒数（0：立即发送）</translation></message>
<message><source>select</source><translation>选择范围</translation></message>
<message><source>Select all</source><translation>全选</translation></message>
<message><source>Send</source><translation>发送</translation></message>
<message><source>Send now</source><translation>立即发送</translation></message>
<message><source>Sending in {seconds} s: {topic}</source><translation>{seconds} 秒后发送：{topic}</translation></message>
<message><source>Set aside</source><translation>稍后处理</translation></message>
<message><source>set aside</source><translation>暂时收起</translation></message>
<message><source>Set up the assistant…</source><translation>设置助手…</translation></message>
<message><source>Settings</source><translation>设置</translation></message>
<message><source>Settings…</source><translation>设置…</translation></message>
<message><source>Show</source><translation>显示</translation></message>
<message><source>Show all</source><translation>显示全部</translation></message>
<message><source>Show earlier</source><translation>显示更早的对话</translation></message>
<message><source>Show formatted</source><translation>显示排版效果</translation></message>
<message><source>Show more</source><translation>显示更多</translation></message>
<message><source>Show requests</source><translation>显示请求</translation></message>
<message><source>Show source</source><translation>显示源文本</translation></message>
<message><source>Skip</source><translation>跳过</translation></message>
<message><source>Skipped</source><translation>已跳过</translation></message>
<message><source>Source</source><translation>源文本</translation></message>
<message><source>Space</source><translation>空格</translation></message>
<message><source>Start at login</source><translation>登录时启动</translation></message>
<message><source>Starting at login could not be changed. {problem}</source><translation>无法更改“登录时启动”。{problem}</translation></message>
<message><source>Stay on top</source><translation>窗口置顶</translation></message>
<message><source>Steps</source><translation>步骤</translation></message>
<message><source>Stop</source><translation>停止</translation></message>
<message><source>stop, or back to the request</source><translation>停止，或回到请求</translation></message>
<message><source>Stopped</source><translation>已停止</translation></message>
<message><source>Stopped with an error</source><translation>因出错而停止</translation></message>
<message><source>Stored. Type to replace it</source><translation>已保存，输入即可替换</translation></message>
<message><source>Submit</source><translation>提交</translation></message>
<message><source>System</source><translation>跟随系统</translation></message>
<message><source>Take the focus when a request appears</source><translation>请求出现时获取焦点</translation></message>
<message><source>take the last answer back</source><translation>撤回上一个回答</translation></message>
<message><source>Tell the agent why, if you like.</source><translation>可以告诉智能体原因。</translation></message>
<message><source>Test the connection</source><translation>测试连接</translation></message>
<message><source>Testing…</source><translation>正在测试…</translation></message>
<message><source>Text size, in percent</source><translation>文字大小（百分比）</translation></message>
<message><source>The address must start with http:// or https://.</source><translation>地址必须以 http:// 或 https:// 开头。</translation></message>
<message><source>The agent</source><translation>智能体</translation></message>
<message><source>The agent has no project folder</source><translation>智能体没有项目目录</translation></message>
<message><source>The agent may not have received your answer. It is kept here, and goes out if the agent comes back.</source><translation>智能体可能没有收到你的回答。回答保留在这里，它重新连接后会自动送出。</translation></message>
<message><source>The agent stopped waiting. What you wrote is kept here, and is used if it asks again.</source><translation>智能体已停止等待。你填写的内容保留在这里，它再次提问时可以接着用。</translation></message>
<message><source>The answer will be {number}</source><translation>答案将是 {number}</translation></message>
<message><source>The arguments are not valid</source><translation>参数无效</translation></message>
<message><source>the assistant</source><translation>助手</translation></message>
<message><source>The assistant is not set up.</source><translation>助手尚未设置。</translation></message>
<message><source>The assistant stopped unexpectedly.</source><translation>助手意外退出了。</translation></message>
<message><source>The call failed</source><translation>调用失败</translation></message>
<message><source>The command that asks gets the secret itself.</source><translation>发起询问的命令会直接得到机密本身。</translation></message>
<message><source>The conversation could not be read or saved.</source><translation>无法读取或保存对话。</translation></message>
<message><source>The file has fewer lines</source><translation>文件没有这么多行</translation></message>
<message><source>The file is too large</source><translation>文件太大</translation></message>
<message><source>The files are on the paired machine</source><translation>文件在配对的机器上</translation></message>
<message><source>The key could not be read or stored.</source><translation>无法读取或保存密钥。</translation></message>
<message><source>The key has been removed.</source><translation>密钥已删除。</translation></message>
<message><source>The key is in the system's keychain.</source><translation>密钥已存入系统钥匙串。</translation></message>
<message><source>The list</source><translation>列表</translation></message>
<message><source>the list</source><translation>列表</translation></message>
<message><source>the list of what waits</source><translation>等待列表</translation></message>
<message><source>The model answers.</source><translation>模型响应正常。</translation></message>
<message><source>The model replied with nothing.</source><translation>模型没有给出任何回复。</translation></message>
<message><source>The project is not in a git repository</source><translation>项目不在 git 仓库里</translation></message>
<message><source>The question reached its limit of steps.</source><translation>这个问题已达到步数上限。</translation></message>
<message><source>The reply broke off.</source><translation>回复中断了。</translation></message>
<message><source>The secret stays out of drafts and the history, so after a crash you must type it again.</source><translation>机密不会写入草稿和历史记录，因此崩溃后需要重新输入。</translation></message>
<message><source>The server could not start</source><translation>服务器无法启动</translation></message>
<message><source>The server stopped during the call</source><translation>服务器在调用期间停止了</translation></message>
<message><source>The service cannot be reached.</source><translation>无法连接到服务。</translation></message>
<message><source>The service cut the reply short.</source><translation>服务截断了回复。</translation></message>
<message><source>The service did not accept the key.</source><translation>服务不接受这个密钥。</translation></message>
<message><source>The service did not answer in time.</source><translation>服务没有及时响应。</translation></message>
<message><source>The service does not know this model or address.</source><translation>服务找不到这个模型或地址。</translation></message>
<message><source>The service reported an error.</source><translation>服务报告了错误。</translation></message>
<message><source>The service's rate limit or quota has been reached.</source><translation>已达到服务的频率限制或配额。</translation></message>
<message><source>The settings file has a problem</source><translation>设置文件有问题</translation></message>
<message><source>The suggested answer has invisible characters:</source><translation>建议的答案含有不可见字符：</translation></message>
<message><source>The tool's schema is not valid</source><translation>工具的参数定义无效</translation></message>
<message><source>The whole request</source><translation>完整请求</translation></message>
<message><source>the whole request</source><translation>完整的请求</translation></message>
<message><source>The window</source><translation>窗口</translation></message>
<message><source>The window was restarted. A secret is never saved, so type it again.</source><translation>窗口已重启。机密从不保存，请重新输入。</translation></message>
<message><source>The window was restarted. Your answer was not sent.</source><translation>窗口重启过，你的回答没有发出。</translation></message>
<message><source>Theme</source><translation>主题</translation></message>
<message><source>There is more. Scroll, or press Page Down.</source><translation>下面还有内容，请滚动或按 Page Down 查看。</translation></message>
<message><source>There is no message.</source><translation>没有消息。</translation></message>
<message><source>There is no such stored result</source><translation>没有这个已保存的结果</translation></message>
<message><source>There is no such tool</source><translation>没有这个工具</translation></message>
<message><source>Thinking…</source><translation>正在思考…</translation></message>
<message><source>This agent did not say where its terminal is.</source><translation>这个智能体没有说明它的终端在哪里。</translation></message>
<message><source>This can be read in two ways. Type {whole} or {fraction}</source><translation>这有两种读法。请输入 {whole} 或 {fraction}</translation></message>
<message><source>This does not fit in the model's context.</source><translation>内容超出了模型的上下文长度。</translation></message>
<message><source>This is not a number yet.</source><translation>这还不是一个数字。</translation></message>
<message><source>This path is on {machine}, so this computer's files are not offered.</source><translation>此路径位于 {machine}，因此不提供本机的文件。</translation></message>
<message><source>This picture cannot be shown.</source><translation>无法显示这张图片。</translation></message>
<message><source>This request</source><translation>当前请求</translation></message>
<message><source>Timed out</source><translation>已超时</translation></message>
<message><source>Today</source><translation>今天</translation></message>
<message><source>Trusted</source><translation>信任</translation></message>
<message><source>Try again</source><translation>重试</translation></message>
<message><source>Type a number</source><translation>输入数字</translation></message>
<message><source>Type a path, or drop a file here</source><translation>输入路径，或把文件拖到这里</translation></message>
<message><source>Type an answer</source><translation>请输入回答</translation></message>
<message><source>Undo</source><translation>撤销</translation></message>
<message><source>Unread</source><translation>未读</translation></message>
<message><source>Use a point for decimals, as in 1.5</source><translation>小数请用小数点，例如 1.5</translation></message>
<message><source>Use this tool?</source><translation>使用这个工具？</translation></message>
<message><source>Waiting requests</source><translation>等待中的请求</translation></message>
<message><source>Waiting: {count}</source><translation>{count} 个请求等待中</translation></message>
<message><source>Waits in its terminal</source><translation>在终端中等待</translation></message>
<message><source>What should it do instead?</source><translation>它应该改做什么？</translation></message>
<message><source>When a request arrives</source><translation>收到请求时</translation></message>
<message><source>Withdrawn</source><translation>已撤回</translation></message>
<message><source>Yesterday</source><translation>昨天</translation></message>
<message><source>You were typing.</source><translation>你刚才在输入。</translation></message>
<message><source>Your answer</source><translation>你的回答</translation></message>
<message><source>a file may be at most {most} MiB</source><translation>单个文件不能超过 {most} MiB</translation></message>
<message><source>actual size</source><translation>实际大小</translation></message>
<message><source>add a note</source><translation>添加备注</translation></message>
<message><source>all files may be at most {most} MiB</source><translation>文件总大小不能超过 {most} MiB</translation></message>
<message><source>an answer takes at most {most} files</source><translation>每个回答最多附加 {most} 个文件</translation></message>
<message><source>answer in the terminal</source><translation>在终端里回答</translation></message>
<message><source>binary</source><translation>二进制</translation></message>
<message><source>block</source><translation>选段</translation></message>
<message><source>bring back</source><translation>恢复</translation></message>
<message><source>cancel</source><translation>取消</translation></message>
<message><source>cancel request</source><translation>取消请求</translation></message>
<message><source>change</source><translation>修改</translation></message>
<message><source>choose</source><translation>选择</translation></message>
<message><source>choose first</source><translation>请先选择</translation></message>
<message><source>close</source><translation>关闭</translation></message>
<message><source>comment</source><translation>评论</translation></message>
<message><source>complete</source><translation>补全</translation></message>
<message><source>copy</source><translation>复制</translation></message>
<message><source>decline</source><translation>拒绝</translation></message>
<message><source>delete</source><translation>删除</translation></message>
<message><source>deleted</source><translation>已删除</translation></message>
<message><source>dismiss</source><translation>关闭</translation></message>
<message><source>done</source><translation>完成</translation></message>
<message><source>edit</source><translation>编辑</translation></message>
<message><source>enlarge</source><translation>放大</translation></message>
<message><source>file</source><translation>文件</translation></message>
<message><source>find</source><translation>查找</translation></message>
<message><source>fit</source><translation>适应窗口</translation></message>
<message><source>folder</source><translation>文件夹</translation></message>
<message><source>go back</source><translation>返回</translation></message>
<message><source>go there</source><translation>前往</translation></message>
<message><source>heading</source><translation>标题</translation></message>
<message><source>hide</source><translation>隐藏</translation></message>
<message><source>in {folder}</source><translation>位于 {folder}</translation></message>
<message><source>it is not a file</source><translation>它不是文件</translation></message>
<message><source>line</source><translation>选行</translation></message>
<message><source>mode</source><translation>权限</translation></message>
<message><source>move</source><translation>移动</translation></message>
<message><source>new</source><translation>新增</translation></message>
<message><source>new line</source><translation>换行</translation></message>
<message><source>next</source><translation>下一步</translation></message>
<message><source>next match</source><translation>下一处</translation></message>
<message><source>note</source><translation>备注</translation></message>
<message><source>other pictures</source><translation>其他图片</translation></message>
<message><source>press</source><translation>按下</translation></message>
<message><source>previous match</source><translation>上一处</translation></message>
<message><source>quick replies</source><translation>快捷回复</translation></message>
<message><source>renamed</source><translation>重命名</translation></message>
<message><source>send</source><translation>发送</translation></message>
<message><source>show</source><translation>显示</translation></message>
<message><source>skip</source><translation>跳过</translation></message>
<message><source>source</source><translation>源文本</translation></message>
<message><source>step</source><translation>切换步骤</translation></message>
<message><source>submit</source><translation>提交</translation></message>
<message><source>terminal</source><translation>回到终端</translation></message>
<message><source>toggle</source><translation>勾选</translation></message>
<message><source>type</source><translation>输入</translation></message>
<message><source>{count} d</source><translation>{count} 天</translation></message>
<message><source>{count} files</source><translation>{count} 个文件</translation></message>
<message><source>{count} h</source><translation>{count} 小时</translation></message>
<message><source>{count} lines</source><translation>{count} 行</translation></message>
<message><source>{count} matches</source><translation>{count} 处匹配</translation></message>
<message><source>{count} min</source><translation>{count} 分钟</translation></message>
<message><source>{count} more</source><translation>还有 {count} 项</translation></message>
<message><source>{count} more waiting</source><translation>还有 {count} 条待显示</translation></message>
<message><source>{count} names. ↓ goes through them.</source><translation>共 {count} 项，按 ↓ 逐个查看。</translation></message>
<message><source>{count} unread</source><translation>{count} 条未读</translation></message>
<message><source>{count} waiting</source><translation>{count} 项在等待</translation></message>
<message><source>{host} gets the path of a file that only its user account can read, for one hour.</source><translation>{host} 只会得到一个文件的路径，该文件仅其所在账户可读，保留一小时。</translation></message>
<message><source>{key} shows the whole</source><translation>按 {key} 查看全文</translation></message>
<message><source>{matches} in {files}</source><translation>{files}中有 {matches}</translation></message>
<message><source>{name} was not attached: {reason}.</source><translation>未能附加 {name}：{reason}。</translation></message>
<message><source>{number} of {total}</source><translation>第 {number} 处，共 {total} 处</translation></message>
<message><source>{seconds} s</source><translation>{seconds} 秒</translation></message>
<message><source>{time} left</source><translation>剩余 {time}</translation></message>
<message><source>{weekday}, {day} {month} {year}</source><translation>{year}年{month}{day}日 {weekday}</translation></message>
<message><source>{what}, for everyone in this project</source><translation>{what}，对本项目所有人生效</translation></message>
<message><source>{what}, for this session</source><translation>{what}，仅限本次会话</translation></message>
<message><source>{what}, in all your projects</source><translation>{what}，适用于你的所有项目</translation></message>
<message><source>{what}, in this project</source><translation>{what}，仅限本项目</translation></message>
<message><source>{what}, until the agent is restarted</source><translation>{what}，直到智能体重启</translation></message>
<message><source>{}, {} and {}</source><translation>{}、{} 和 {}</translation></message>
</context>
</TS>
